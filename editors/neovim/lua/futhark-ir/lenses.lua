-- The commands of code lenses. Neovim by itself would ask for no input and show no result.
local server = require('futhark-ir.server')

---@param result { output: string, trace: string?, note: string? }
local function show_output(result)
  local note = result.note and result.note .. '\n' or ''
  vim.notify(vim.trim(note .. (result.trace or '') .. result.output))
end

---@param lens lsp.Command
local function build(lens)
  server.execute(lens.command, lens.arguments[1], function(result)
    vim.notify('Built ' .. result.executable)
  end)
end

--- Asks for the entry point's arguments, if it has any.
---@param lens lsp.Command
---@param show fun(result: table)
local function run_entry_point(lens, show)
  local target = lens.arguments[1]
  ---@param input string?
  local function run_on(input)
    if input then
      server.execute(lens.command, { uri = target.uri, entry = target.entry, input = input }, show)
    end
  end
  local parameters = vim.tbl_map(function(parameter)
    return parameter.name .. ': ' .. parameter.type
  end, target.parameters)
  if #parameters == 0 then
    run_on('')
  else
    vim.ui.input({ prompt = ('Values for %s > '):format(table.concat(parameters, ', ')) }, run_on)
  end
end

---@param lens lsp.Command
local function run(lens)
  run_entry_point(lens, show_output)
end

---@param lens lsp.Command
local function profile(lens)
  run_entry_point(lens, require('futhark-ir.commands').show_profile)
end

---@param lens lsp.Command
local function test(lens)
  server.execute(lens.command, lens.arguments[1], show_output)
end

---@param lens lsp.Command
---@param context { client_id: integer }
local function show_references(lens, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local items = vim.lsp.util.locations_to_items(lens.arguments[3], client.offset_encoding)
  vim.fn.setqflist({}, ' ', { title = 'References', items = items })
  vim.cmd('botright copen')
end

return {
  ['futhark-ir.build'] = build,
  ['futhark-ir.run'] = run,
  ['futhark-ir.buildAndRun'] = run,
  ['futhark-ir.profile'] = profile,
  ['futhark-ir.test'] = test,
  ['futhark-ir.showReferences'] = show_references,
}
