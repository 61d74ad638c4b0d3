def total(prices):
    return sum(prices)


def is_full(items):
    return len(items) >= 20


def label(items):
    return f"{len(items)} items"
