-- Reads and writes the hash that Redisson's getLock(name) keeps; put in front of every script here.
-- KEYS: the lock
-- ARGV: owner, Redisson's name for the holding thread, lease in ms
-- Redisson has one field, from that name to the thread's count of entries. Lockonce counts as one entry, and adds a
-- field for its owner, so that a script that runs twice counts once.

local lock, thread = KEYS[1], ARGV[2]
local OWN_PREFIX = 'lockonce:'
local own = OWN_PREFIX .. (ARGV[1] or '')

-- Redisson puts a name in braces unless it has some.
local tagged = string.find(lock, '{', 1, true) and lock or '{' .. lock .. '}'
local channel = 'redisson_lock__channel:' .. tagged

-- Marks a cancelled acquire. It is in the lock's slot, but is not among KEYS, so a server may refuse it.
local cancelled = own .. ':cancelled:' .. tagged

-- Never shortens the lease, which Redisson's own code on this thread may count on.
local function extend()
  redis.call('PEXPIRE', lock, math.max(redis.call('PTTL', lock), tonumber(ARGV[3])))
end
