FREE_SHIPPING_FROM = 5000
SHIPPING = 495
PERCENT_OFF = {"WELCOME10": 10}


def shipping(goods: int) -> int:
    """FR-001"""
    return 0 if goods > FREE_SHIPPING_FROM else SHIPPING


def discounted(goods: int, code: str) -> int:
    """FR-002, FR-003"""
    if code not in PERCENT_OFF:
        raise ValueError(f"unknown code {code}")
    return goods - goods * PERCENT_OFF[code] // 100


def total(goods: int, code: str = "") -> int:
    return (discounted(goods, code) if code else goods) + shipping(goods)


def points(paid: int) -> int:
    """FR-004"""
    return paid // 100
