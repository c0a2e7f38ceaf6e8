"""MindCraft: two players each hold part of a crafting plan."""
