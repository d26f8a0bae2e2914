"""How human recorded play looks."""
