def erase_due() -> None:
    pass
