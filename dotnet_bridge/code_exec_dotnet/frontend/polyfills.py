"""The marker types that newer C# needs and that Mono and older .NET lack."""

from .roslyn import Compilation

_COMPILER = "System.Runtime.CompilerServices"
_ANALYSIS = "System.Diagnostics.CodeAnalysis"
# Each attribute, with the parameters of its constructor.
_ATTRIBUTES = {
    f"{_COMPILER}.RequiredMember": "",
    f"{_COMPILER}.CompilerFeatureRequired": "string featureName",
    f"{_COMPILER}.CallerArgumentExpression": "string parameterName",
    f"{_COMPILER}.CollectionBuilder": "System.Type builderType, string methodName",
    f"{_COMPILER}.InterpolatedStringHandler": "",
    f"{_COMPILER}.ModuleInitializer": "",
    f"{_COMPILER}.OverloadResolutionPriority": "int priority",
    f"{_ANALYSIS}.SetsRequiredMembers": "",
}


def missing_types(compilation: Compilation) -> str:
    """Their source, for those that the host's framework does not have."""
    declarations = {f"{_COMPILER}.IsExternalInit": "{ }"}
    for name, parameters in _ATTRIBUTES.items():
        constructor = f"public {name.rpartition('.')[2]}Attribute({parameters}) {{ }}"
        declarations[f"{name}Attribute"] = f": System.Attribute {{ {constructor} }}"
    framework = compilation.ObjectType.ContainingAssembly
    source = ""
    for name, rest in declarations.items():
        if framework.GetTypeByMetadataName(name) is None:
            namespace, _, short = name.rpartition(".")
            source += f"namespace {namespace} {{ sealed class {short} {rest} }}"
    return source
