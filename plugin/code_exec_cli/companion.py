"""What an engine starts beside itself: `python -m code_exec_cli.companion godot|dotnet`."""

import sys

from code_exec_service.companion import CompanionHost, EngineLink
from code_exec_service.host import EditorLost


def create_host(engine: str, link: EngineLink) -> CompanionHost:
    if engine == "godot":
        from code_exec_godot.host import GodotHost

        return GodotHost(link)
    from code_exec_dotnet.host import DotnetHost

    return DotnetHost(link)


if __name__ == "__main__":
    try:
        create_host(sys.argv[1], EngineLink()).serve()
    except EditorLost as lost:
        sys.exit(str(lost))
