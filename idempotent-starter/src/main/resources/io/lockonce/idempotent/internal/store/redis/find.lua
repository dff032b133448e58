-- Reply: the record, or {}
return read()
