@tool
extends RefCounted
## The editor's end of the link to the companion: JSON-RPC 2.0 on loopback, a message a line.
##
## A thread reads, so that a stop gets through while a snippet holds the main thread.

const MAX_HELLO_BYTES = 1024
const MAX_STRANGERS = 16
const CLOSING_MSEC = 2000
const NEWLINE = 10
const ANSWER_MSEC = 120_000
const ANSWER_POLL_USEC = 50

## Called on the reading thread with each message. It may `queue` it.
var on_message: Callable
## Called on the reading thread when the companion has gone.
var on_lost: Callable
var token := Crypto.new().generate_random_bytes(24).hex_encode()

var _server := TCPServer.new()
var _strangers: Dictionary[StreamPeerTCP, PackedByteArray] = {}
var _peer: StreamPeerTCP
var _is_open := false
var _reader := Thread.new()
var _inbox: Array[Dictionary] = []
var _inbox_lock := Mutex.new()
# For each call of ours that is under way, its answer, or an empty one.
var _answers: Dictionary[int, Dictionary] = {}
var _calls := 0
var _send_lock := Mutex.new()
# Godot's JSON leaves control characters raw, and writes \v, which JSON does not have.
var _not_json := RegEx.create_from_string(r"\\v|[\x01-\x1f]")


## Returns the port, or 0.
func listen() -> int:
	return _server.get_local_port() if _server.listen(0, "127.0.0.1") == OK else 0


func is_open() -> bool:
	return _is_open


func is_at_rest() -> bool:
	return _is_open and _inbox.is_empty()


func is_lost() -> bool:
	return _peer != null and not is_open()


## Takes the first connection that opens with the token, and then listens no more.
func admit() -> void:
	while _server.is_connection_available():
		_strangers[_server.take_connection()] = PackedByteArray()
		if _strangers.size() > MAX_STRANGERS:
			_strangers.erase(_strangers.keys()[0])
	for stranger: StreamPeerTCP in _strangers.keys():
		var heard := _strangers[stranger]
		var chunk := stranger.get_partial_data(MAX_HELLO_BYTES)
		heard.append_array(chunk[1])
		if chunk[0] == OK and heard.size() < MAX_HELLO_BYTES and not heard.has(NEWLINE):
			continue
		_strangers.erase(stranger)
		var hello := _parse(heard)
		if hello.get("method") is String and hello.method == "hello" and _has_token(hello):
			_open(stranger, hello)
			return


func queue(message: Dictionary) -> void:
	_inbox_lock.lock()
	_inbox.append(message)
	_inbox_lock.unlock()


## The next message for the main thread, or an empty one.
func take() -> Dictionary:
	_inbox_lock.lock()
	var message: Dictionary = _inbox.pop_front() if _inbox else {}
	_inbox_lock.unlock()
	return message


func put_back(message: Dictionary) -> void:
	_inbox_lock.lock()
	_inbox.push_front(message)
	_inbox_lock.unlock()


func notify(method: String, params := {}) -> void:
	_send({"method": method, "params": params})


## Any thread but the reading one. Waits for the companion's message, with `result` or `error`.
func ask(method: String, params: Dictionary) -> Dictionary:
	var answer := {}
	_inbox_lock.lock()
	_calls += 1
	var id := _calls
	_answers[id] = answer
	_inbox_lock.unlock()
	_send({"id": id, "method": method, "params": params})
	var deadline := Time.get_ticks_msec() + ANSWER_MSEC
	while answer.is_empty() and is_open() and Time.get_ticks_msec() < deadline:
		OS.delay_usec(ANSWER_POLL_USEC)
	_inbox_lock.lock()
	_answers.erase(id)
	_inbox_lock.unlock()
	return answer if answer else {"error": {"message": "Code Exec's companion did not answer."}}


## A result that is `{refusal, kind}` goes out as an error.
func reply(request: Dictionary, result: Variant) -> void:
	if not request.has("id"):
		return
	if result is Dictionary and result.has("refusal"):
		var error := {"code": -32000, "message": result.refusal, "data": {"kind": result.kind}}
		_send({"id": int(request.id), "error": error})
	else:
		_send({"id": int(request.id), "result": result})


## Only the other end can wake the reading thread. `force` ends a companion that does not hang up.
func close(force: Callable) -> void:
	_server.stop()
	notify("quit")
	var deadline := Time.get_ticks_msec() + CLOSING_MSEC
	while is_open() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(2)
	if is_open() or _peer == null:
		force.call()
	if _reader.is_started():
		_reader.wait_to_finish()


func _has_token(hello: Dictionary) -> bool:
	return hello.get("params") is Dictionary and str(hello.params.get("token")) == token


func _open(peer: StreamPeerTCP, hello: Dictionary) -> void:
	_server.stop()
	_strangers.clear()
	_peer = peer
	_peer.set_no_delay(true)
	hello.params = {}
	_inbox.append(hello)
	_is_open = true
	_reader.start(_read)


func _read() -> void:
	var unread := PackedByteArray()
	var chunk := _peer.get_data(1)
	while chunk[0] == OK:
		var searched := unread.size()
		unread.append_array(chunk[1])
		var end := unread.find(NEWLINE, searched)
		while end >= 0:
			var message := _parse(unread.slice(0, end))
			if message.has("method"):
				on_message.call(message)
			elif message.get("id") is float:
				_inbox_lock.lock()
				_answers.get(int(message.id), {}).merge(message)
				_inbox_lock.unlock()
			unread = unread.slice(end + 1)
			end = unread.find(NEWLINE)
		chunk = _peer.get_data(maxi(_peer.get_available_bytes(), 1))
	_is_open = false
	on_lost.call()


func _parse(line: PackedByteArray) -> Dictionary:
	var json := JSON.new()
	var is_object := json.parse(line.get_string_from_ascii()) == OK and json.data is Dictionary
	return json.data if is_object else {}


func _send(message: Dictionary) -> void:
	if not is_open():
		return
	message.jsonrpc = "2.0"
	var text := JSON.stringify(message, "", false, true)
	if _not_json.search(text):
		text = text.replace("\\\\", "\\u005c").replace("\\v", char(11))
		for code in range(1, 32):
			text = text.replace(char(code), "\\u%04x" % code)
	_send_lock.lock()
	_peer.put_data((text + "\n").to_utf8_buffer())
	_send_lock.unlock()
