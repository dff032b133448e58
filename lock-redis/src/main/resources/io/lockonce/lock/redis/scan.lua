-- Takes one step through the names on a server.
-- KEYS: any key of that server
-- ARGV: cursor, pattern, how many names to look at
-- Reply: {next cursor, names...}

local step = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
table.insert(step[2], 1, step[1])
return step[2]
