"""One walk over each tree of a laid-out program: its results, its guards and its findings."""

from collections.abc import Callable, Iterable

from code_exec_service.records import Finding

from . import roslyn
from .edits import Edits
from .guards import Guards
from .layout import LastExpression
from .quoted_arguments import keep_quotations
from .roslyn import GUARD, Model, Node, kind
from .safety import Rules
from .source import FUNCTIONS
from .stand_ins import StandIns
from .waits import Waits
from .writes import Writes

_STATIC_STATE = (
    *("FieldDeclaration", "EventFieldDeclaration", "PropertyDeclaration"),
    "ConstructorDeclaration",
)


class Rewriter:
    def __init__(self, rules: Rules, guarded: bool) -> None:
        self._rules, self._guarded = rules, guarded
        self.findings: list[Finding] = []
        self.stand_ins = StandIns()
        self.has_static_state = False
        self.excused: set[tuple[str, int]] = set()
        """The errors, by id and position in the body, that the edits mend."""

    def body(self, model: Model, edits: Edits, last: Iterable[LastExpression]) -> None:
        root = edits.tree.GetRoot(roslyn.NEVER)
        for expression in last:
            self._last_expression(
                model, edits, root.FindToken(expression.position, False).Parent, expression
            )
        self.walk(model, edits, {"ReturnStatement": lambda node: self._return(model, edits, node)})

    def walk(
        self, model: Model, edits: Edits, own: dict[str, Callable[[Node], None]] | None = None
    ) -> None:
        def check(name: Node) -> None:
            if finding := self._rules.check(model, name):
                self.findings.append(finding)

        argument_lists: list[Node] = []
        always = {
            "ArgumentList": argument_lists.append,
            **dict.fromkeys(("IdentifierName", "GenericName"), check),
            **dict.fromkeys(_STATIC_STATE, self._note_static_state),
            **(own or {}),
        }
        guards = Guards(model, edits)
        waits = Waits(model, edits, self.stand_ins)
        tables = [Writes(model, edits, self.stand_ins).visitors]
        if self._guarded:
            tables += waits.visitors, guards.visitors
        for node in edits.tree.GetRoot(roslyn.NEVER).DescendantNodes(None, False):
            name = kind(node)
            if visit := always.get(name):
                visit(node)
            for table in tables:
                if (visit := table.get(name)) and node.SpanStart >= guards.untouchable_until:
                    visit(node)
        keep_quotations(model, edits, argument_lists)

    def _last_expression(
        self, model: Model, edits: Edits, node: Node, last: LastExpression
    ) -> None:
        self.excused.add(("CS0201", last.position))
        expression = node.Expression
        found = roslyn.type_info(model, expression).Type
        name = found.Name if found else ""
        is_call = kind(expression) in ("InvocationExpression", "ConditionalAccessExpression")
        if name == "Void" or (last.has_semicolon and is_call and name in ("Task", "dynamic")):
            edits.replace(node.OpenParenToken, "")
            edits.replace(node.CloseParenToken, "")
        elif last.is_result:
            edits.wrap(node, f"return {roslyn.result_call(found)}", ")")
        else:
            edits.wrap(node, "global::System.GC.KeepAlive", "")

    def _return(self, model: Model, edits: Edits, node: Node) -> None:
        if any(kind(outer) in FUNCTIONS for outer in node.Ancestors(True)):
            return
        if node.Expression is None:
            self.excused.add(("CS0126", node.SpanStart))
            edits.append(node.ReturnKeyword, " null")
        elif (text := node.Expression.ToString()) != "null" and not text.startswith(GUARD):
            found = roslyn.type_info(model, node.Expression).Type
            edits.wrap(node.Expression, f" {roslyn.result_call(found)}", ")")

    def _note_static_state(self, node: Node) -> None:
        is_computed = kind(node) == "PropertyDeclaration" and node.ExpressionBody
        if "static" in roslyn.modifiers(node) and not is_computed:
            self.has_static_state = True
