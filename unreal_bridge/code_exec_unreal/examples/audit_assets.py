"""List a folder's assets that lack their type's usual prefix, or that no saved asset refers to."""

folder: str = "/Game"

prefixes = {
    "Blueprint": "BP_",
    "Material": "M_",
    "MaterialInstanceConstant": "MI_",
    "SkeletalMesh": "SK_",
    "StaticMesh": "SM_",
    "Texture2D": "T_",
}
registry = unreal.AssetRegistryHelpers.get_asset_registry()
any_reference = unreal.AssetRegistryDependencyOptions(
    include_soft_package_references=True, include_hard_package_references=True
)

problems = []
for asset in registry.get_assets_by_path(folder.rstrip("/"), recursive=True) or []:
    kind = str(asset.asset_class_path.asset_name)
    if kind not in prefixes:
        continue
    row = {"asset": asset.package_name, "type": kind}
    if not str(asset.asset_name).startswith(prefixes[kind]):
        problems.append(row | {"problem": f"no {prefixes[kind]} prefix"})
    if not registry.get_referencers(asset.package_name, any_reference):
        problems.append(row | {"problem": "not referenced"})

problems
