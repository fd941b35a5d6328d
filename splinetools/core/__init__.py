"""The mathematics and the file readers, in numpy alone: nothing here imports bpy."""
