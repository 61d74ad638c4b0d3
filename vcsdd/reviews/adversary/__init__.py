"""Write the request for a review, and check the answer."""
