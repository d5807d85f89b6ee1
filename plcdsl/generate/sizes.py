"""Keeps generated networks within a netlist's limits."""


def check_size(name: str, size: int, least: int, most: int) -> None:
    if not least <= size <= most:
        raise ValueError(f"the number of {name} must be from {least} to {most:,}, not {size}")
