import * as vscode from "vscode";

interface Question<T> {
  title: string;
  placeholder: string;
  items: T[];
  /** Enter chooses this item at first, or else the first one. */
  isPreferred: (item: T) => boolean;
}

/** Like `showQuickPick`, which cannot start at another item than the first. */
export function pick<T extends vscode.QuickPickItem>(question: Question<T>): Promise<T | undefined> {
  const { title, placeholder, items, isPreferred } = question;
  const list = Object.assign(vscode.window.createQuickPick<T>(), { title, placeholder, items });
  const preferred = items.filter(isPreferred);
  list.activeItems = preferred.length > 0 ? preferred : items.slice(0, 1);
  return new Promise((resolve) => {
    list.onDidAccept(() => {
      resolve(list.selectedItems[0]);
      list.hide();
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}
