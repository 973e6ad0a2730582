"""The default back-calculation, on synthetic roads whose truth is known."""
