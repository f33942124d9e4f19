from chatrooms.core.fairness import jobs_standing_aside, standing_aside

__all__ = ["jobs_standing_aside", "standing_aside"]
