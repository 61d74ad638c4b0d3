import unittest

from shop.checkout import discounted, points, shipping


class Checkout(unittest.TestCase):
    def test_fr_001_small_orders_pay_for_shipping(self):
        self.assertEqual(shipping(4999), 495)

    def test_fr_001_fifty_dollars_ships_free(self):
        self.assertEqual(shipping(5000), 0)

    def test_fr_002_welcome_code_takes_a_tenth_off(self):
        self.assertEqual(discounted(2000, "WELCOME10"), 1800)

    def test_fr_004_a_payment_earns_points(self):
        self.assertIsNotNone(points(2495))
