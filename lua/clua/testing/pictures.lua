--- The PNG file that shows where two images differ.
local check = require "clua.check"
local core = require "clua.core"
local files = require "clua.files"
local png = require "clua.image.png"

local pictures = {}

--- What it takes to draw a difference later. Most differences are never shown.
---@class clua.Picture
---@field image clua.Image whose sizes it has
---@field expected any as `core.compare` took it
---@field actual any
---@field tolerance clua.Tolerance

local DEFAULT_FOLDER = "clua-differences"

--- By the marks of `core.mark_differences`: black, then from red to yellow, and blue for poison.
local COLOURS = { ["\0"] = "\0\0\0", ["\255"] = "\0\128\255" }
for mark = 1, 254 do
  COLOURS[string.char(mark)] = string.char(255, mark, 0)
end

--- Slices and layers lie one below the other.
---@param picture clua.Picture
---@param folder string
---@param path? string
---@return string path
local function draw(picture, folder, path)
  local image, limits = picture.image, picture.tolerance
  local width, height = image.width, image.height * image.depth * image.layers
  local marks = core.mark_differences(
    picture.expected,
    picture.actual,
    limits.rtol,
    limits.atol,
    limits.ulp,
    width * height
  )
  -- A name made from the contents is safe among workers, and a second run adds no file.
  path = path or files.join(folder, core.hash(width .. " " .. marks):sub(1, 12) .. ".png")
  files.make_folder(files.folder_of(path))
  local colours <close> = image.context:buffer((marks:gsub(".", COLOURS)))
  png.save_array(colours:view("uchar"):reshape { height, width, 3 }, path)
  return path
end

--- Never raises, since the report matters more than its picture.
---@param picture clua.Picture
---@param path? string by default one in the folder of differences
---@return string? line for the report; nil if pictures are turned off
function pictures.write(picture, path)
  local folder = os.getenv "CLUA_DIFFERENCES_DIR" or DEFAULT_FOLDER
  if folder == "" then
    return nil
  end
  local is_written, result = pcall(draw, picture, folder, path)
  if is_written then
    return "the difference is drawn in " .. result
  end
  return "the difference could not be drawn: " .. check.reason_of(result)
end

return pictures
