"""The rez package. `rez-build --install` makes a self-contained one, with the OpenFX plug-in and the Nuke node."""

name = "twinshutter"
description = "A retimer for dual-exposure and ordinary plates"
tools = ["twinshutter"]
# Its own environment holds the libraries, so that nothing of the engine's reaches a host's Python.
build_command = 'python3 "{root}/build.py" studio "{install_path}"'


@early()  # noqa: F821
def version():
    from runpy import run_path

    return run_path("engine/twinshutter/version.py")["__version__"]


def commands():
    env.PATH.append("{root}/bin")  # noqa: F821
    env.OFX_PLUGIN_PATH.append("{root}/hosts")  # noqa: F821
    env.NUKE_PATH.append("{root}/hosts/TwinshutterNuke")  # noqa: F821
