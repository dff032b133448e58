-- Gives a holder back a lock that the server may have forgotten, with its token.
-- KEYS: as in epoch.lua, then the lock and the owner's cancel mark
-- ARGV: as in epoch.lua with the holder's token, then owner, what is left of the lease in ms, limit
-- Reply: {epoch, 1 in the grace period or 0, 1 if the lock is the owner's or 0}
local lock, cancelled = KEYS[3], KEYS[4]
local token, owner, lease, limit = tonumber(ARGV[3]), ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local epoch, in_grace, untouched = check_epoch(false)
local now = now_micros()

-- Returns what is left of the owner's lease in ms, if it has one; and the highest token of any holder.
local function find_holders()
  local found, holder = read_lock(lock)
  if found == SHARED then
    prune_shares(lock, now)
    local expiry = redis.call('ZSCORE', lock, owner)
    return expiry and math.ceil((expiry - now) / 1000), -(redis.call('ZRANGE', lock, 0, 0, 'WITHSCORES')[2] or 0), true
  elseif holder == owner and found ~= RESERVED then
    local expiry = string.match(redis.call('GET', lock), ' @(%d+)$')
    return expiry and expiry - math.floor(now / 1000) or redis.call('PTTL', lock), token
  end
  return nil, holder and (tonumber(found) or token) or 0
end

local left, highest, shared = find_holders()
local joins = shared and limit > EXCLUSIVE
-- A holder with a lower token is from an old snapshot, and left before this one entered.
local may_return = in_grace and untouched and (joins or highest < token) and redis.call('EXISTS', cancelled) == 0
  and not (shared and redis.call('ZSCORE', lock, REVOKED .. owner))
if not left and not may_return then
  return {epoch, in_grace and 1 or 0, 0}
end

-- A renewal may have passed this call, so the lease is never shortened.
lease = math.max(lease, left or 0)
allow_writes(KEYS[1])
if not joins then
  redis.call('DEL', lock)
end
if limit == EXCLUSIVE then
  set_expiring(lock, digits(token) .. ' ' .. owner, lease)
else
  add_share(lock, owner, token, limit, lease, now)
end
return {epoch, in_grace and 1 or 0, 1}
