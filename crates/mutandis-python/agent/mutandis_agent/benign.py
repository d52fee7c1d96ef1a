"""State that tests change all the time, and that cannot change the result of another test."""

from __future__ import annotations

#: In the namespace of any module or class. The interpreter and the standard library add these on first use.
ANYWHERE = frozenset(
    {
        "__annotations__",
        "__annotations_cache__",
        "__annotate_func__",
        "__builtins__",
        "__cached__",
        "__loader__",
        "__slotnames__",
        "__spec__",
        "__warningregistry__",
        "_abc_impl",
        "_classSetupFailed",
        "tearDown_exceptions",
    }
)

#: The standard library's caches and counters, by the module that has them in its globals, classes or
#: closures. Its ``lru_cache`` functions are passed over too.
STANDARD = {
    module: ANYWHERE | set(names.split())
    for module, names in {
        "_asyncio": "_all_tasks _scheduled_tasks _eager_tasks _current_tasks",
        "_frozen_importlib": "_blocking_on _module_locks",
        "_strptime": "_TimeRE_cache _regex_cache",
        "asyncio.tasks": "_all_tasks _scheduled_tasks _eager_tasks _current_tasks _task_name_counter",
        "builtins": "__mutandis_entered__ __mutandis_hit__ __mutandis_on__ __mutandis_same__",
        "concurrent.futures.thread": "_counter _threads_queues",
        "ctypes": "pythonapi __call__",
        "ctypes._endian": "pythonapi",
        "doctest": "master",
        "encodings": "_cache",
        "functools": "cache_token dispatch_cache",
        "gettext": "_translations",
        "importlib._bootstrap": "_blocking_on _module_locks",
        "inspect": "_filesbymodname modulesbyfile",
        "ipaddress": "_netmask_cache",
        "linecache": "cache _interactive_cache",
        "logging": "_at_fork_reinit_lock_weakset _handlerList",
        "pkgutil": "_NAME_PATTERN",
        "platform": "_platform_cache _sys_version_cache _uname_cache",
        "posixpath": "_varprog _varprogb _varsub _varsubb",
        "re": "_cache _cache2 _value2member_map_",
        "shutil": "_USE_CP_SENDFILE _USE_CP_COPY_FILE_RANGE",
        "sys": "last_exc last_traceback last_type last_value path_importer_cache",
        "sysconfig": "_CONFIG_VARS _CONFIG_VARS_INITIALIZED",
        "tempfile": "_name_sequence",
        "threading": "_counter _dangling _shutdown_locks",
        "typing": "_cleanups _caches",
        "urllib.parse": "_hostprog _parse_cache _portprog _safe_quoters _typeprog",
        "uuid": "_last_timestamp _node",
        "warnings": "_filters_version",
        "_py_warnings": "_filters_version",
        "weakref": "_dirty _index_iter _registered_with_atexit",
        "zipimport": "_zip_directory_cache",
    }.items()
}

#: The same for installed packages. A class's name stands for its instances.
PACKAGES = {"freezegun.api": ANYWHERE | {"_GLOBAL_MODULES_CACHE", "_freeze_time"}}
