@tool
extends RefCounted
## Which of some files a text names in a way that will no longer lead to them.

const Document = preload("../state/document.gd")
const TEXTS: Array[String] = ["gd", "gdshader", "gdshaderinc", "tres", "tscn"]
const STRING = r'"(?<text>(?:[^"\\]++|\\[\s\S])*+)"'
## A path may be relative only after a `lead`.
const LEAD = r"(?<lead>(?:\b(?:preload|load)\s*\(|\bextends|#include)\s*)?"
const SINGLY_QUOTED = r"'(?<single>(?:[^'\\\n]++|\\.)*+)'"
const WORD = r"(?<![\w.$%/])(?<word>\w++)"

static var _script := RegEx.create_from_string(
	'(*UCP)#.*|"""[\\s\\S]*?"""|%s(?:%s|%s)|%s' % [LEAD, STRING, SINGLY_QUOTED, WORD]
)
static var _shader := RegEx.create_from_string(r"//.*|/\*[\s\S]*?\*/|" + LEAD + STRING)
static var _saved := RegEx.create_from_string(
	r"(?m)^\[ext_resource (?<link>.*)|(?:^(?<code>script/source|code) = )?" + STRING
)

# These give a file, as the journal names it.
var _by_path: Dictionary[String, String] = {}
var _by_uid: Dictionary[String, String] = {}
var _by_class: Dictionary[String, String] = {}
# A text that has none of these is not looked into.
var _words := {}


## A file that moves takes its class's name along, and its uid unless a sidecar with that stays.
func _init(removed: Array, moved: Array) -> void:
	for file: String in removed + moved:
		_by_path[Document.path_of(file)] = file
		_words[file.get_file()] = true
	for file: String in removed + moved.filter(_leaves_its_uid):
		var id := ResourceLoader.get_resource_uid(Document.path_of(file))
		if id != ResourceUID.INVALID_ID:
			_by_uid[ResourceUID.id_to_text(id)] = file
	for declared in ProjectSettings.get_global_class_list():
		if _by_path.has(declared.path) and _by_path[declared.path] in removed:
			_by_class[String(declared["class"])] = _by_path[declared.path]
	_words.merge(_by_uid.merged(_by_class))


## The file that a whole path or a uid leads to, or "".
func file_at(path: String) -> String:
	return _by_uid.get(path, _by_path.get(path.simplify_path(), ""))


func in_file(path: String) -> Array:
	return [] if _by_path.has(path) else in_text(FileAccess.get_file_as_string(path), path)


## `kind` is the extension that such a text has, if that is not the path's.
func in_text(text: String, path: String, kind := path.get_extension()) -> Array:
	if not _words.keys().any(text.contains):
		return []
	var found := {}
	for file: String in (
		_in_saved(text, path) if kind in ["tres", "tscn"] else _in_code(text, path, kind)
	):
		found[file] = true
	found.erase("")
	return found.keys()


func _leaves_its_uid(file: String) -> bool:
	for sidecar: String in [".uid", ".import"]:
		var path := Document.path_of(file) + sidecar
		if FileAccess.file_exists(path) and not _by_path.has(path):
			return true
	return false


func _in_code(text: String, path: String, kind: String) -> Array:
	var files := []
	for token in (_script if kind == "gd" else _shader).search_all(text):
		var named := token.get_string("text") + token.get_string("single")
		if named:
			files.append(file_at(_whole(named, path) if token.get_string("lead") else named))
		elif _by_class.has(token.get_string("word")):
			files.append(_by_class[token.get_string("word")])
	return files


func _in_saved(text: String, path: String) -> Array:
	var files := []
	for token in _saved.search_all(text):
		var link := token.get_string("link")
		if link:
			# The editor goes by the path only if it does not know the uid.
			var uid := _attribute(link, "uid")
			var is_known := uid and ResourceUID.has_id(ResourceUID.text_to_id(uid))
			files.append(file_at(uid if is_known else _whole(_attribute(link, "path"), path)))
		elif token.get_string("code"):
			var kind := "gdshader" if token.get_string("code") == "code" else "gd"
			files += _in_code(token.get_string("text").c_unescape(), path, kind)
		else:
			files.append(file_at(token.get_string("text")))
	return files


func _attribute(link: String, name: String) -> String:
	var start := ' %s="' % name
	return (" " + link).get_slice(start, 1).get_slice('"', 0) if start in " " + link else ""


func _whole(named: String, user: String) -> String:
	return named if "://" in named else user.get_base_dir().path_join(named)
