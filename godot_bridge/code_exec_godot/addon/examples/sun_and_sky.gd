## Adds a sun with shadows and a procedural sky, so that a new 3D scene is lit in the game.
const ELEVATION_DEGREES: float = 50.0

var sun = DirectionalLight3D.new()
sun.name = "Sun"
sun.shadow_enabled = true
sun.rotation_degrees = Vector3(-ELEVATION_DEGREES, 30, 0)
scene.add_child(sun, true)

var world = WorldEnvironment.new()
world.environment = Environment.new()
world.environment.background_mode = Environment.BG_SKY
world.environment.sky = Sky.new()
world.environment.sky.sky_material = ProceduralSkyMaterial.new()
scene.add_child(world, true)
