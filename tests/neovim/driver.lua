-- What the tests need to act and to look.
local M = {}

--- Only a failing test waits this long, so it can suit a busy machine.
local PATIENCE_MS = 30000

M.PROGRAM = [[
name_source {9}

fun triple (x_1 : i32) : {i32} = {
  let {tripled_2 : i32} = mul32(x_1, 3i32)
  in {tripled_2}
}

entry("main", {x: i32}, []i32)
  entry_main (x_3 : i32) : {[2i64]i32} = {
  "pair.fut:2:3-20"
  let {pair_4 : [2i64]i32} = replicate([2i64], x_3)
  let {big_5 : i32} = apply triple(x_3) : {i32}
  "pair.fut:3:3-20"
  let {both_6 : [2i64]i32} = pair_4 with [0i64] = big_5
  in {both_6}
}
]]

local notifications = {}
vim.notify = function(message)
  table.insert(notifications, message)
end

function M.equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ('got %s, not %s'):format(vim.inspect(actual), vim.inspect(expected)))
end

function M.contains(text, part)
  assert(text:find(part, 1, true), ('%q is not in:\n%s'):format(part, text))
end

--- Repeats `attempt` until it does not fail. When patience runs out, its last error is the failure.
function M.eventually(attempt)
  local passed, result
  vim.wait(PATIENCE_MS, function()
    passed, result = pcall(attempt)
    return passed
  end, 20)
  assert(passed, ('%s\nNotifications: %s'):format(result, vim.inspect(notifications)))
  return result
end

function M.expect_notification(part)
  M.eventually(function()
    M.contains(table.concat(notifications, '\n'), part)
  end)
end

--- Saves a file in a new folder, whose name needs escaping, and returns its path.
function M.write(name, text)
  local folder = vim.fn.tempname() .. " it's é"
  vim.fn.mkdir(folder)
  local path = vim.fs.joinpath(folder, name)
  vim.fn.writefile(vim.split(text, '\n', { trimempty = true }), path)
  return path
end

function M.edit(name, text)
  vim.cmd.edit(vim.fn.fnameescape(M.write(name, text)))
end

--- Opens a dump, and waits until the server has it.
function M.open(text)
  M.edit('pair.fut_soacs', text)
  M.eventually(M.client)
end

function M.client()
  return assert(vim.lsp.get_clients({ bufnr = 0, name = 'futhark_ir' })[1], 'the server is not attached')
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), '\n') .. '\n'
end

function M.expect_text(text)
  M.eventually(function()
    M.equal(M.text(), text)
  end)
end

--- Puts the cursor at the `$0` in a piece of the buffer's text.
function M.move_to(target)
  local before, after = target:match('^(.*)%$0(.*)$')
  local start = assert(M.text():find(before .. after, 1, true), target .. ' is not in the buffer')
  vim.cmd.go({ count = start + #before })
end

--- Sends a request about the cursor's position.
function M.request(method)
  local client = M.client()
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local response = assert(client:request_sync(method, params, PATIENCE_MS, 0))
  return assert(response.result, vim.inspect(response.err))
end

function M.click_lens(title)
  local command = M.eventually(function()
    return assert(vim.iter(vim.lsp.codelens.get({ bufnr = 0 })):find(function(found)
      return found.lens.command.title == title
    end)).lens.command
  end)
  M.client():exec_cmd(command)
end

function M.reset()
  vim.cmd('silent! tabonly! | silent! only! | silent! %bwipeout!')
  notifications = {}
end

return M
