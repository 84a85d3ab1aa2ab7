"""The standard library's calls that undo may not take back."""

from .python_check import Rule, rules_for

STANDARD_RULES: tuple[Rule, ...] = (
    *rules_for(
        "deletes files",
        "os.remove os.unlink os.rmdir os.removedirs shutil.rmtree *.unlink *.rmdir "
        "send2trash.send2trash",
    ),
    *rules_for(
        "starts a process",
        "os.system os.popen os.startfile os.fork os.forkpty os.posix_spawn os.posix_spawnp "
        "os.spawnl os.spawnle os.spawnlp os.spawnlpe os.spawnv os.spawnve os.spawnvp os.spawnvpe "
        "subprocess.run subprocess.call subprocess.check_call subprocess.check_output "
        "subprocess.Popen subprocess.getoutput subprocess.getstatusoutput pty.spawn pty.fork "
        "*.create_subprocess_exec *.create_subprocess_shell *.subprocess_exec *.subprocess_shell "
        "multiprocessing.Process multiprocessing.Pool multiprocessing.pool.Pool "
        "multiprocessing.Manager multiprocessing.get_context *.ProcessPoolExecutor psutil.Popen",
    ),
    *rules_for(
        "kills a process",
        "os.kill os.killpg signal.raise_signal signal.pthread_kill "
        "psutil.Process().kill psutil.Process().terminate psutil.Process().send_signal",
    ),
    *rules_for(
        "ends the editor's process",
        "os._exit os.abort os.execl os.execle os.execlp os.execlpe os.execv os.execve os.execvp "
        "os.execvpe",
    ),
)
