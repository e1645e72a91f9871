local M = {}

local START_TIMEOUT_MS = 10000

--- Sends a command to the server, and shows the error if it fails.
--- The server is started if need be, since it is not attached to a `.fut` file.
---@param command string
---@param argument table
---@param on_result fun(result: table, client: vim.lsp.Client)
function M.execute(command, argument, on_result)
  local id = vim.lsp.start(vim.lsp.config.futhark_ir, { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  if not (client and vim.wait(START_TIMEOUT_MS, function()
    return client.initialized == true
  end)) then
    vim.notify('futhark-ir: the server did not start', vim.log.levels.ERROR)
    return
  end
  client:request('workspace/executeCommand', { command = command, arguments = { argument } }, function(failure, result)
    if failure then
      vim.notify(failure.message, vim.log.levels.ERROR)
    else
      on_result(result, client)
    end
  end)
end

return M
