from .grouping.duplicates import near_duplicates as near_duplicates
