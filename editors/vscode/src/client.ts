import type * as vscode from "vscode";
import {
  type DynamicFeature,
  ExecuteCommandRequest,
  LanguageClient,
  LSPErrorCodes,
  type MessageSignature,
  ResponseError,
  type StaticFeature,
} from "vscode-languageclient/node";

/** The library's client, without two of its habits. */
export class Client extends LanguageClient {
  /** It would register the server's commands only while the server runs. The extension does so for good. */
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if (
      !("registrationType" in feature) ||
      feature.registrationType.method !== ExecuteCommandRequest.method
    ) {
      super.registerFeature(feature);
    }
  }

  /** It would announce a refusal as a failed request, with its code. VS Code shows the reason where it was asked. */
  override handleFailedRequest<T>(
    type: MessageSignature,
    token: vscode.CancellationToken | undefined,
    error: unknown,
    defaultValue: T,
    ...options: boolean[]
  ): T {
    if (error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed) {
      throw new Error(error.message);
    }
    return super.handleFailedRequest(type, token, error, defaultValue, ...options);
  }
}
