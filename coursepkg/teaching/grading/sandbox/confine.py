"""Confining a Linux process: resource limits, Landlock for files, and seccomp for the rest."""

import ctypes
import errno
import functools
import mmap
import os
import platform
import signal
import site
import struct
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
lazy import fcntl  # Windows has neither module, and must be able to import this one
lazy import resource

import coursepkg

# Five descriptors are in use, so files that are unlinked but open can hold at most 64 MB.
MAX_FILE_BYTES, MAX_OPEN_FILES = 2**23, 13
UNPRIVILEGED_ID = 65534  # the user `nobody`
ARCHITECTURES = ("x86_64", "aarch64")  # others name some of the allowed calls differently

# From linux/landlock.h and linux/prctl.h. The first Landlock ABI has 13 rights; all are handled.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _ASK_VERSION, _PATH_BENEATH = 444, 445, 446, 1, 1
_WRITE, _READ, _LIST = 1 << 1, 1 << 2, 1 << 3
_REMOVE, _CREATE = 1 << 4 | 1 << 5, 1 << 7 | 1 << 8  # directories and regular files
_ALL_RIGHTS = (1 << 13) - 1
_SET_PDEATHSIG, _SET_DUMPABLE, _SET_NO_NEW_PRIVS = 1, 4, 38
# From seccomp.h.
_ALLOW, _FAIL_WITH, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7

# Any other system call fails. So there are no sockets, processes, threads or signals to others,
# and no changes of owner, mode or limits.
_ALLOWED_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 ftruncate fsync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir unlink unlinkat rename renameat mkdir mkdirat rmdir
    brk mprotect mremap munmap futex poll ppoll select pselect6
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid gettid getuid geteuid getgid getegid getrandom uname sched_getaffinity sched_yield
"""


def find_missing_feature(*, needs_landlock: bool = True) -> str | None:
    """Say what this system lacks for confinement, if anything."""
    if sys.platform != "linux":
        return "it needs Linux"
    if platform.machine() not in ARCHITECTURES or sys.maxsize < 2**32:
        return f"it needs a 64-bit Python on {' or '.join(ARCHITECTURES)}"
    try:
        build_seccomp_filter()
    except OSError:
        return "the library libseccomp2 is not installed"
    return (
        None
        if has_landlock() or not needs_landlock
        else "Landlock (Linux 5.13 or later) is not enabled"
    )


def has_landlock() -> bool:
    try:
        return _call_system(_CREATE_RULESET, None, 0, _ASK_VERSION) > 0
    except OSError:
        return False


def list_readable_paths() -> list[Path]:
    """Return what a submission may read: Python, installed packages and shared libraries."""
    paths = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    paths += [*coursepkg.__path__, f"{sys.base_prefix}/lib", "/etc/ld.so.cache"]
    paths += ["/lib", "/lib64", "/usr/lib", "/usr/lib64"]
    paths += ["/proc/cpuinfo", "/sys/devices/system/cpu", "/sys/fs/cgroup"]  # to count the cores
    return sorted({Path(path).resolve() for path in paths if os.path.exists(path)})


def confine_process(
    scratch: Path, libraries: list[Path], memory_mb: int, use_landlock: bool
) -> None:
    """Restrict this process permanently. It must have one thread. Any failure raises OSError.

    Without Landlock it must be root's, and becomes an unprivileged user's.
    """
    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    _set_process_option(_SET_NO_NEW_PRIVS, 1)
    if use_landlock:
        _restrict_files(scratch, libraries)
    else:
        os.chown(scratch, UNPRIVILEGED_ID, UNPRIVILEGED_ID)
        os.setgroups([])
        os.setgid(UNPRIVILEGED_ID)
        os.setuid(UNPRIVILEGED_ID)
    for limit, value in {
        resource.RLIMIT_AS: used_bytes + memory_mb * 2**20,
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }.items():
        value = min(value, resource.getrlimit(limit)[1])  # a hard limit cannot be raised
        resource.setrlimit(limit, (value, value))
    _set_process_option(_SET_PDEATHSIG, signal.SIGKILL)  # a change of user resets these two
    _set_process_option(_SET_DUMPABLE, 0)  # RLIMIT_CORE does not stop a dump to a pipe
    _check_seccomp_status(_load_libseccomp().seccomp_load(build_seccomp_filter()))


def _restrict_files(scratch: Path, libraries: list[Path]) -> None:
    rights = {path: _READ | _LIST if path.is_dir() else _READ for path in libraries}
    rights[Path("/proc/self/maps")] = _READ  # where threadpoolctl finds the loaded libraries
    rights[Path(os.devnull)] = _READ | _WRITE
    rights[scratch] = _READ | _LIST | _WRITE | _CREATE | _REMOVE
    ruleset = _call_system(_CREATE_RULESET, struct.pack("=Q", _ALL_RIGHTS), 8, 0)
    for path, allowed in rights.items():
        handle = os.open(path, os.O_PATH)
        _call_system(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, handle), 0)
        os.close(handle)
    _call_system(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


@functools.cache
def build_seccomp_filter() -> ctypes.c_void_p:
    """Build the filter, ready to be loaded. libseccomp knows each processor's call numbers."""
    library = _load_libseccomp()
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.EACCES))
    for name, *condition in _list_allowed_calls():
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:  # ARM has no `open`, for instance
            test = condition and struct.pack("IIQQ", condition[0], _MASKED_EQUAL, *condition[1:])
            count = 1 if test else 0
            _check_seccomp_status(
                library.seccomp_rule_add_array(context, _ALLOW, number, count, test or None)
            )
    return context


def _list_allowed_calls() -> Iterator[tuple[str] | tuple[str, int, int, int]]:
    """Yield a name, perhaps with the condition that `arguments[index] & mask == value`."""
    yield from ((name,) for name in _ALLOWED_CALLS.split())
    unnamed = os.O_TMPFILE & ~os.O_DIRECTORY  # such a file would leave no trace in its directory
    for name, flags in [("open", 1), ("openat", 2)]:
        # Landlock's first ABI lets a file that is opened only for reading be truncated.
        yield name, flags, unnamed | os.O_TRUNC, 0
        yield name, flags, unnamed | os.O_ACCMODE, os.O_WRONLY
        yield name, flags, unnamed | os.O_ACCMODE, os.O_RDWR
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):
        yield "fcntl", 1, 2**32 - 1, command
    # Anonymous shared memory stays allocated when it is partly unmapped, which evades RLIMIT_AS.
    yield "mmap", 3, mmap.MAP_SHARED, 0
    yield "mmap", 3, mmap.MAP_ANONYMOUS, 0
    yield "prlimit64", 2, 2**64 - 1, 0  # reading a limit, with no new one


@functools.cache
def _load_libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


@functools.cache
def _load_libseccomp() -> ctypes.CDLL:
    return ctypes.CDLL("libseccomp.so.2")


def _call_libc(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    if (result := int(getattr(_load_libc(), function)(*words))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _call_system(*arguments: int | bytes | None) -> int:
    return _call_libc("syscall", *arguments)


def _set_process_option(option: int, value: int) -> None:
    _call_libc("prctl", option, value, 0, 0, 0)


def _check_seccomp_status(status: int) -> None:
    """Raise for libseccomp's result, which is a negative error number. It does not set errno."""
    if status < 0:
        raise OSError(-status, os.strerror(-status))
