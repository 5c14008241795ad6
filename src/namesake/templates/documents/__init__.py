"""Find the person in a resume, a letter or a conversation, and make slots of all their mentions.

No message here quotes an item, since reports and logs must not hold a real person's name.
"""
