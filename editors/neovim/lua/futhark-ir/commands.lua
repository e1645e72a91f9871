-- What the :FutharkIr commands do.
local server = require('futhark-ir.server')

local M = {}

local marks = vim.api.nvim_create_namespace('futhark_ir.show_ir')

--- Goes to a window that shows the buffer, or else opens one to the right.
---@param buffer integer
local function open_beside(buffer)
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
  else
    vim.api.nvim_set_current_win(window)
  end
end

--- A read-only buffer. It has the syntax but not the file type, which would attach the server.
---@param text string
---@return integer
local function listing(text)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\r?\n', { trimempty = true }))
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].syntax = 'futhark_ir'
  return buffer
end

--- Compiles the current `.fut` file, and opens the dump at what came from the cursor's line.
---@param pipeline string
function M.show_ir(pipeline)
  vim.cmd('silent update')
  local line = vim.fn.line('.')
  local argument = { uri = vim.uri_from_bufnr(0), line = line - 1, pipeline = pipeline }
  server.execute('futhark-ir.showIr', argument, function(dump)
    local buffer = vim.uri_to_bufnr(dump.uri)
    open_beside(buffer)
    vim.api.nvim_buf_clear_namespace(buffer, marks, 0, -1)
    for _, range in ipairs(dump.ranges) do
      local mark = { end_row = range['end'].line, line_hl_group = 'LspReferenceText', strict = false }
      vim.api.nvim_buf_set_extmark(buffer, marks, range.start.line, 0, mark)
    end
    if dump.ranges[1] then
      vim.fn.cursor(dump.ranges[1].start.line + 1, 1)
      vim.cmd('normal! ^zz')
    else
      vim.notify(('No statement names line %d as its source.'):format(line))
    end
  end)
end

--- Opens a tab with a diff of the current dump and another.
---@param path string
function M.compare(path)
  if vim.fn.filereadable(path) == 0 then
    vim.notify('futhark-ir: cannot read ' .. path, vim.log.levels.ERROR)
    return
  end
  local other = vim.fn.bufadd(path)
  vim.fn.bufload(other)
  vim.bo[other].filetype = 'futhark_ir'
  vim.lsp.start(vim.lsp.config.futhark_ir, { bufnr = other })
  local argument = { old = vim.uri_from_bufnr(0), new = vim.uri_from_bufnr(other) }
  server.execute('futhark-ir.compare', argument, function(comparison)
    if comparison.changes == 0 then
      vim.notify('No difference, apart from tags, provenance and layout.')
      return
    end
    vim.cmd('tab sbuffer ' .. listing(comparison.old))
    vim.cmd.diffthis()
    open_beside(listing(comparison.new))
    vim.cmd.diffthis()
  end)
end

function M.show_optimised()
  server.execute('futhark-ir.optimised', { uri = vim.uri_from_bufnr(0) }, function(optimised)
    open_beside(listing(optimised.text))
  end)
end

---@param result { output: string }
function M.show_profile(result)
  open_beside(listing(result.output))
  vim.bo.syntax = ''
end

--- Shows the representation of the current dump, after overriding it if one is given.
---@param override string?
function M.representation(override)
  server.execute('futhark-ir.representation', { uri = vim.uri_from_bufnr(0), set = override }, function(reading)
    vim.notify(('%s (%s)'):format(reading.representation, reading.source))
  end)
end

return M
