"""Kaldi's VoxCeleb x-vector recipe: its sampling and schedules. The command lines are in steps/."""
