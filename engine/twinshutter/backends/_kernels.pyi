BEST_LEVEL: int

def launch(name: str, level: int, /, *arguments: object) -> None: ...
def convolve(
    level: int,
    result: object,
    features: object,
    weights: object,
    bias: object,
    rectified: bool,
    times: object,
    plus: object,
    /,
) -> None: ...
def weight_packing(level: int, /) -> tuple[int, int]: ...
def set_thread_count(count: int, /) -> None: ...
def thread_count() -> int: ...
