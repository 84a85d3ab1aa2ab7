extends SceneTree
## The main loop of a game that the editor starts, which lets it take snippets.
##
## The editor names it on the game's command line, so no project setting or export knows of it.

const FOLDER = "res://addons/code_exec/"

var _runner: RefCounted
var _questions: Array[Array] = []
var _is_announced := false


# Nothing is preloaded: a script that ran before there is a tree would make the game drop the
# editor's first messages.
func _initialize() -> void:
	var place: RefCounted = load(FOLDER + "game/game_place.gd").new()
	_runner = load(FOLDER + "run/runner.gd").new(place, _notify)
	EngineDebugger.register_message_capture(&"code_exec", _capture)


func _process(_delta: float) -> bool:
	if not _is_announced:
		_is_announced = true
		EngineDebugger.send_message("code_exec:ready", [])
	while _questions:
		_answer(_questions.pop_front())
	return false


func _finalize() -> void:
	EngineDebugger.unregister_message_capture(&"code_exec")
	_runner.shut_down()


# The debugger also delivers messages between the lines of a script, which lets a stop through.
func _capture(_message: String, question: Array) -> bool:
	if question[1] in _runner.URGENT:
		_answer(question)
	else:
		_questions.append(question)
	return true


func _answer(question: Array) -> void:
	var answer: Variant = _runner.answer(question[1], question[2])
	EngineDebugger.send_message("code_exec:answer", [question[0], answer])


static func _notify(method: String, params: Dictionary) -> void:
	if method == "error":
		params.text = "In the game: " + params.text
	EngineDebugger.send_message("code_exec:notify", [method, params])
