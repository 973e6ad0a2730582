"""The records that pass between the steps: parameters, sensors, models, surveys and notices."""
