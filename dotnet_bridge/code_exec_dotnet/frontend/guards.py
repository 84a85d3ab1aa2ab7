"""The guards that make code stoppable: in functions, loops, handlers and awaits."""

from collections.abc import Callable

from . import roslyn
from .edits import Edits
from .roslyn import GUARD, Model, Node, kind

# Unoptimised code keeps an `if`'s condition in a variable, but jumps straight past an `&&`.
_CHECK = f"if ({GUARD}.Alarm != 0 && {GUARD}.Checked(false)) {{ }}"
_EXCEPTION = "global::System.Exception"
_TASKS = "System.Threading.Tasks"
_INITIALIZERS = {"ConstructorInitializer", "PrimaryConstructorBaseType", "FieldDeclaration"}
_MEMBERS = (
    *("MethodDeclaration", "LocalFunctionStatement", "ConstructorDeclaration"),
    *("DestructorDeclaration", "OperatorDeclaration", "ConversionOperatorDeclaration"),
    "AccessorDeclaration",
)
_LAMBDAS = ("SimpleLambdaExpression", "ParenthesizedLambdaExpression", "AnonymousMethodExpression")
_LOOPS = ("WhileStatement", "ForStatement", "ForEachStatement", "ForEachVariableStatement")


class Guards:
    """`visitors` has a method for each kind of node. Outer nodes must be visited first."""

    def __init__(self, model: Model, edits: Edits) -> None:
        self._model, self._edits = model, edits
        self.untouchable_until = 0
        """The end of the expression tree that the walk is in. That is data, not code."""
        self.visitors: dict[str, Callable[[Node], None]] = {
            **dict.fromkeys(_MEMBERS, self._member),
            **dict.fromkeys(_LAMBDAS, self._lambda),
            **dict.fromkeys((*_LOOPS, "DoStatement"), self._loop),
            "PropertyDeclaration": self._property,
            "IndexerDeclaration": self._property,
            "ObjectCreationExpression": self._creation,
            "ImplicitObjectCreationExpression": self._creation,
            "GotoStatement": lambda node: edits.wrap(node, f"{{ {_CHECK} ", " }"),
            "QueryExpression": self._query,
            "WhereClause": lambda node: self._enter_before(node.Condition),
            "SelectClause": lambda node: self._enter_before(node.Expression),
            "RecordDeclaration": self._record,
            "CatchClause": self._catch,
            "FinallyClause": self._finally,
            "AwaitExpression": self._await,
            "StackAllocArrayCreationExpression": self._stackalloc,
        }

    def _loop(self, node: Node) -> None:
        header = node.DoKeyword if kind(node) == "DoStatement" else node.CloseParenToken
        self._edits.wrap_range(header.Span.End, node.Statement.Span.End, f" {{ {_CHECK} ", " }")
        if kind(node).startswith("ForEach") and node.AwaitKeyword.Text:
            source = roslyn.type_info(self._model, node.Expression).Type
            if source and source.Name == "IAsyncEnumerable":
                self._edits.wrap(node.Expression, f" {GUARD}.Heed(", ")", optional=True)

    def _stackalloc(self, node: Node) -> None:
        if node.Initializer is None and kind(node.Type) == "ArrayType":
            item = node.Type.ElementType.ToString().replace("\n", " ")
            count = node.Type.RankSpecifiers[0].Sizes[0]
            self._edits.wrap(count, f"{GUARD}.StackItems<{item}>(", ")", optional=True)

    def _member(self, node: Node) -> None:
        name = kind(node)
        if name in ("MethodDeclaration", "LocalFunctionStatement"):
            returns, is_async = node.ReturnType.ToString(), "async" in roslyn.modifiers(node)
            is_void = returns == "void" or (is_async and not returns.endswith(">"))
            before, after = _frame(node, unobserved=is_async and returns == "void")
            if node.Identifier.Text in ("Dispose", "DisposeAsync"):
                before, after = f"{{ using ({GUARD}.Cleanup()) {before}", f"{after} }}"
        else:
            if name == "AccessorDeclaration":
                is_void = node.Keyword.Text != "get"
            else:
                is_void = "Operator" not in name or node.ToString().split("operator")[0].endswith(
                    "void "
                )
            before, after = _frame(node, unobserved=name == "DestructorDeclaration")
        if node.Body:
            self._edits.wrap(node.Body, before, after)
        elif node.ExpressionBody:
            self._arrow(node, before, after, is_void)

    def _property(self, node: Node) -> None:
        if node.ExpressionBody:
            before, after = _frame(node)
            self._arrow(node, f"{{ get {before}", f"{after} }}", is_void=False)

    def _arrow(self, node: Node, before: str, after: str, is_void: bool) -> None:
        clause = node.ExpressionBody
        self._edits.replace(clause.ArrowToken, before + _keyword(clause.Expression, is_void))
        self._edits.append(node, after)

    def _lambda(self, node: Node) -> None:
        is_async = bool(node.AsyncKeyword.Text)
        if node.Block and not is_async:
            self._edits.wrap(node.Block, *_frame(node))
            return
        target = roslyn.type_info(self._model, node).ConvertedType
        if target and roslyn.dotted_name(target).startswith("System.Linq.Expressions."):
            self.untouchable_until = node.Span.End
            return
        if (method := roslyn.symbol_of(self._model, node)) is None:
            return
        before, after = _frame(node, unobserved=is_async and method.ReturnsVoid)
        if node.Block:
            self._edits.wrap(node.Block, before, after)
        else:
            is_void = method.ReturnsVoid or (is_async and "<" not in method.ReturnType.ToString())
            body = node.ExpressionBody
            self._edits.wrap(body, before + _keyword(body, is_void), f";{after}")

    def _query(self, node: Node) -> None:
        found = roslyn.type_info(self._model, node).Type
        if found and found.Name.endswith("Queryable"):
            self.untouchable_until = node.Span.End

    def _enter_before(self, expression: Node) -> None:
        self._edits.wrap(expression, f" ({GUARD}.Enter() ? ", " : throw null)", optional=True)

    def _creation(self, node: Node) -> None:
        """An initializer runs before its constructor's body, and so before the guard there."""
        for outer in node.Ancestors(True):
            name = kind(outer)
            if name in _LAMBDAS or name in ("Block", "ArrowExpressionClause"):
                return
            if name in _INITIALIZERS or name == "PropertyDeclaration":
                self._enter_before(node)
                return

    def _catch(self, node: Node) -> None:
        declaration, edits = node.Declaration, self._edits
        name = (declaration and declaration.Identifier.Text) or _fresh_name(node)
        allowed = f"{GUARD}.MayCatch({name})"
        condition = "" if node.Filter else f" when ({allowed})"
        if declaration is None:
            edits.append(node.CatchKeyword, f" ({_EXCEPTION} {name}){condition}")
        else:
            edits.append(declaration.Type, "" if declaration.Identifier.Text else f" {name}")
            edits.append(declaration, condition)
        if node.Filter:
            edits.wrap(node.Filter.FilterExpression, f"{allowed} && (", ")")

    def _finally(self, node: Node) -> None:
        self._edits.wrap(node.Block, f"{{ using ({GUARD}.Cleanup()) ", " }")
        # A stop that left each `finally` of a deep recursion would pile up and overflow the stack.
        name = _fresh_name(node)
        handler = f" catch ({_EXCEPTION} {name}) when ({GUARD}.IsStop({name})) {{ }}"
        self._edits.wrap(node.Block, "try ", handler, optional=True)

    def _await(self, node: Node) -> None:
        task = node.Expression
        if kind(task) == "InvocationExpression":
            callee = task.Expression
            if (
                kind(callee) == "MemberAccessExpression"
                and callee.Name.ToString() == "ConfigureAwait"
            ):
                task = callee.Expression
        found = roslyn.type_info(self._model, task).Type
        name = roslyn.dotted_name(found) if found else ""
        if name == f"{_TASKS}.Task":
            self._edits.wrap(task, f" {GUARD}.Heed(", ")", optional=True)
        elif name == f"{_TASKS}.ValueTask":
            self._edits.wrap(task, f" {GUARD}.Heed((", ").AsTask())", optional=True)
        # Any other await cannot be ended, but nothing may run once it returns to a stopped run.
        elif kind(node.Parent) == "ExpressionStatement":
            self._edits.wrap(node.Parent, "{ ", f" {GUARD}.Check(); }}")
        elif (result := roslyn.type_info(self._model, node).Type) and result.Name != "Void":
            self._edits.wrap(node, f" {GUARD}.Checked(", ")", optional=True)

    def _record(self, node: Node) -> None:
        """A record that refers to itself recurses in members that the compiler writes."""
        record = roslyn.declared(self._model, node)
        if record.IsValueType:
            return
        end = node.CloseBraceToken
        if not end.Text:
            end = node.SemicolonToken
            self._edits.wrap(end, "{ ", "")
        if record.BaseType.IsRecord:
            access = "protected override"
        else:
            access = "private" if record.IsSealed else "protected virtual"
        members = {
            "ToString": f"public override string ToString() {{ {GUARD}.Enter(); "
            f'var text = new global::System.Text.StringBuilder("{record.Name} {{ "); '
            'return text.Append(PrintMembers(text) ? " }" : "}").ToString(); }',
            "EqualityContract": f"{access} global::System.Type EqualityContract => "
            f"{GUARD}.Enter() ? typeof({roslyn.code_name(record)}) : null;",
        }
        for name, text in members.items():
            if all(member.IsImplicitlyDeclared for member in record.GetMembers(name)):
                self._edits.wrap(end, text, "", optional=True)
        if end.Text == ";":
            self._edits.wrap(end, " }", "")


def _frame(node: Node, unobserved: bool = False) -> tuple[str, str]:
    """The text around a function's body. An exception that nobody observes ends the process."""
    if not unobserved:
        return f"{{ {GUARD}.Enter(); ", " }"
    name = _fresh_name(node)
    handler = f"catch ({_EXCEPTION} {name}) {{ {GUARD}.Report({name}); }}"
    return f"{{ try {{ {GUARD}.Enter(); ", f" }} {handler} }}"


def _keyword(expression: Node, is_void: bool) -> str:
    return "" if is_void or kind(expression) == "ThrowExpression" else "return "


def _fresh_name(node: Node) -> str:
    return f"__error{node.SpanStart}"
