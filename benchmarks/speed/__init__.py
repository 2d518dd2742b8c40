"""`lam speed`: each fast path beside the peer that a capable user would write."""
