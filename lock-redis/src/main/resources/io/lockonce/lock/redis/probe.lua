-- KEYS: as in epoch.lua, and optionally a lock
-- ARGV: as in epoch.lua
-- Reply: {epoch, 1 in the grace period or 0, the lock's holder or ''}
local epoch, in_grace = check_epoch(true)
local holder = in_grace and KEYS[3] and select(2, read_lock(KEYS[3]))
return {epoch, in_grace and 1 or 0, holder or ''}
