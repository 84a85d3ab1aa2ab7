"""What listening to the engine's calls does to its types, and to other people's scripts."""

import subprocess
import textwrap

import pytest

from tests.provision import CHECKOUT
from tests.support import wait_for
from tests.unreal.editor import PLUGIN, WITH_ACTORS, editor_python
from tests.unreal.test_setters import LAMP, SET_ROUGHNESS, notes

# A type as the engine makes one, for a module that loads or for a `@unreal.uclass()`.
NEW_TYPE = """
        from stand_in.engine import reflected

        @reflected
        class Dimmer(unreal.BlueprintFunctionLibrary):
            @classmethod
            def set_dim(cls, lamp):
                lamp._thing.properties["intensity"] = 2
"""


@pytest.fixture
def editor(editor):
    editor.hand("""
        editor.level.spawn("PointLight", label="Lamp")
        studio = sys.modules["studio"] = type(sys)("studio")
        vars(unreal).pop("Dimmer", None) and None""")
    return editor


@pytest.mark.parametrize(
    ("kept", "arguments"),
    [
        ("unreal.PointLightComponent.set_intensity", f"{LAMP}, 2"),
        ("actor('Lamp').root_component.set_intensity", "2"),
    ],
)
def test_a_method_that_a_module_keeps_between_two_runs_is_heard(editor, kept, arguments):
    editor.succeed("import studio")
    editor.hand(f"studio.dim = {kept}\nNone")
    assert "set_intensity on " in notes(editor.succeed(f"import studio\nstudio.dim({arguments})"))


def test_a_uclasss_own_python_is_left_alone(editor):
    editor.hand("""
        import functools
        class Tool(unreal.Actor):
            rename = unreal.Actor.set_actor_label
            size = functools.cached_property(lambda self: 3)
            def on_click(self):
                return super().get_class().get_name()
        studio.Tool = Tool
        None""")
    record = editor.succeed("""
        import inspect, studio
        tool = studio.Tool()
        [tool.size, tool.on_click(), inspect.ismethod(tool.on_click), tool.rename.__name__]""")
    assert record["result"] == [3, "Tool", True, "set_actor_label"]
    assert notes(record) == ""


def test_nothing_reads_a_method_that_a_reloaded_uclass_has_freed(editor):
    editor.hand(f"""{NEW_TYPE}
        import os
        class Freed:
            __call__ = __name__ = __doc__ = property(lambda self: os._exit(11))
        vars(Dimmer)["set_dim"].__wrapped__ = Freed()
        studio.dim = Dimmer.set_dim
        None""")
    editor.succeed("1")
    editor.hand(f"setattr({PLUGIN}, '_active_until', 1)")
    wait_for(lambda: editor.hand("type(studio.dim).__name__") == "BoundMethod")
    editor.hand("del Dimmer, studio.dim\nNone")


def test_a_uclass_whose_methods_the_engine_has_made_anew_is_heard_again(editor):
    editor.hand(f"""{NEW_TYPE}
        studio.Dimmer, made = Dimmer, vars(Dimmer)["set_dim"]
        None""")
    editor.succeed("1")
    editor.hand("type.__setattr__(Dimmer, 'set_dim', made)")
    assert "set_dim on " in notes(editor.succeed(f"import studio\nstudio.Dimmer.set_dim({LAMP})"))


def test_types_that_load_during_a_run_are_owned_up_to_and_then_heard(editor):
    source = textwrap.dedent(NEW_TYPE) + "unreal.Dimmer = Dimmer"
    editor.hand(f"setattr(studio, 'load', lambda: exec({source!r}, globals()))")
    dim = f"unreal.Dimmer.set_dim({LAMP})"
    record = editor.execute(f"{WITH_ACTORS}import studio\nstudio.load()\n{dim}", rollback=True)
    assert "did not revert whatever else a module that loaded during the run did" in record["error"]
    assert notes(editor.succeed(dim)).startswith("Edited in ways that are not listed: set_dim on ")


def test_firing_a_delegate_may_do_anything_and_listening_to_one_does_nothing(editor):
    listen = "event = MulticastDelegateBase()\nevent.add_callable(print)\n"
    assert notes(editor.succeed(listen)) == ""
    assert "what else broadcast did" in notes(editor.succeed(f"{listen}event.broadcast()"))


def test_a_method_can_be_copied_in_a_run(editor):
    record = editor.succeed("import copy\ncopy.copy(cubes[0].set_actor_label)('Copy')")
    assert [row["new"] for row in record["changes"]["changed"]] == ["Copy"]


def test_help_reads_as_without_hooks(editor):
    code = "import pydoc\npydoc.render_doc(Actor, renderer=pydoc.plaintext)"
    assert "set_actor_label(self, new_actor_label" in editor.succeed(code)["result"]


def test_the_engines_types_are_as_they_were_once_no_agent_is_active(editor):
    kinds = "[type(each).__name__ for each in (*vars(unreal.Actor).values(), studio.kept)]"
    editor.hand(f"studio.kept = unreal.{SET_ROUGHNESS}\nNone")
    editor.succeed("1")
    assert "_Method" in editor.hand(kinds)
    assert editor.hand("type(actor('Cube0').set_actor_label).__name__") == "BoundMethod"
    assert "new_actor_label" in editor.agent.call("lookup", query="set_actor_label")[0]["signature"]
    editor.hand(f"setattr({PLUGIN}, '_active_until', 1)")
    wait_for(lambda: not [kind for kind in editor.hand(kinds) if kind.startswith("_")])
    assert editor.hand("type(studio.kept).__name__") == "BoundMethod"


def test_hooks_work_on_a_static_c_type_as_the_engines_are():
    """The stand-in's types are Python's own. The loop is long enough to be specialised."""
    code = """
        import collections, sys, types
        library = type("Library", (), {"get_frame_count": len})
        actor = type("Actor", (), {"set_actor_label": list.append, "tags": vars(int)["real"]})
        unreal = types.SimpleNamespace(Object=collections.deque, Actor=actor, SystemLibrary=library)
        sys.modules["unreal"] = unreal
        from code_exec_unreal.tracking import hooks

        heard, queue = [], collections.deque()
        hooks.watcher = types.SimpleNamespace(calling=lambda *call: heard.append(call[1:]))
        for number, change in enumerate((int, hooks.install, hooks.remove)):
            change()
            for _ in range(500):
                queue.appendleft(number)
        print(len(queue), len(heard), set(heard))"""
    command = [editor_python(), "-B", "-c", textwrap.dedent(code)]
    said = subprocess.check_output(command, cwd=CHECKOUT / "unreal_bridge", text=True)
    assert said == "1500 500 {('appendleft', (1,))}\n"
