-- How the colonists feel. The game knows nothing of the table that this declares, and still saves it.

---@type World
local world = ...

world.define("mood", { { "cheer", "float32" }, { "grievances", "list(text)" } })

local cheer = world.column("mood", "cheer")
local grievances = world.column("mood", "grievances")
local effects = world.column("colonist", "effects")
local newcomers = world.query({ "colonist" }, { "mood" })
local settled = world.query({ "colonist", "mood" }, {})

---@param entity integer
local function welcome(entity)
  world.set_later(entity, "mood", { cheer = 0.5 })
end

---@param entity integer
local function feel(entity)
  ---@type string[]
  local complaints = {}
  for effect in tostring(effects.get(entity)):gmatch("[^|]+") do
    if effect ~= "burdened" then
      complaints[#complaints + 1] = '"' .. effect .. '"'
    end
  end
  local change = #complaints == 0 and 1 / 128 or -#complaints / 32
  cheer.set(entity, math.min(1, math.max(0, cheer.get(entity) + change)))
  if #complaints > 0 then
    grievances.set(entity, "[" .. table.concat(complaints, ",") .. "]")
  end
end

return function()
  newcomers(welcome)
  settled(feel)
end
