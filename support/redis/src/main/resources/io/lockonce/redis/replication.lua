-- Put after a script that has been made the function script().
-- Reply: {INFO replication, or '' if it is denied; the script's reply...}

local reply = script()
reply = type(reply) == 'number' and {reply} or reply
local info = redis.pcall('INFO', 'replication')
table.insert(reply, 1, type(info) == 'string' and info or '')
return reply
