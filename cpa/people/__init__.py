"""Games that people play here: their one record, the server for participants, exports and withdrawal."""
