import { setImmediate as nextTurn } from 'node:timers/promises';
import { AxError, messageOf } from '../base/errors.ts';
import type { Workspace } from '../base/workspace.ts';
import { openProject } from '../config/project.ts';
import type { AgentEvent, TurnResult } from '../protocol/events.ts';
import type { ModelInfo } from '../protocol/models.ts';
import type { ApprovalAnswer, ApprovalRequest } from '../protocol/permissions.ts';
import type { RuntimeOptions } from '../runtime/options.ts';
import { type PromptExtras, Runtime } from '../runtime/runtime.ts';
import { currentModel } from '../runtime/status.ts';
import { Completion } from './completion.ts';
import { mentionedFiles } from './mentions.ts';
import { PromptHistory } from './prompt-history.ts';
import { statusLine } from './status-line.ts';
import { Transcript } from './transcript/transcript.ts';
import type { Controller, Entry, Ui } from './ui.ts';

const FOLDED_PASTE = /\[paste #\d[^\]]{0,30}\]/g;

/** Joins the UI to a runtime: takes what is submitted, one entry at a time, and shows what comes of it. */
export class Session implements Controller {
  readonly ui: Ui;
  readonly transcript: Transcript;
  /** Set once the project is open. */
  runtime!: Runtime;
  private opening: Promise<Runtime> | undefined;
  private model: ModelInfo | undefined;
  private isReady = false;
  private isDisposed = false;
  private turn: AbortController | undefined;
  private wake: (() => void) | undefined;

  constructor(ui: Ui) {
    this.ui = ui;
    this.transcript = new Transcript(ui.screen, ui.style);
    ui.controller = this;
  }

  async run(workspace: Workspace, options: RuntimeOptions): Promise<void> {
    const { ui, transcript } = this;
    const history = new PromptHistory(workspace, (message) => transcript.notice('warning', message));
    for (const text of history.read()) ui.editor.addToHistory(text);
    let project = await openProject(workspace);
    if (project.trust.state === 'untrusted' || project.trust.state === 'changed')
      project = await (await import('./dialogs/trust.ts')).settleTrust(project, this);
    if (this.isDisposed) return;
    this.opening = Runtime.open(project, {
      ...options,
      approve: (request, signal) => this.approve(request, signal),
      onEvent: (event) => this.onEvent(event),
    });
    this.runtime = await this.opening;
    const completion = new Completion(this.runtime);
    ui.editor.completeWith(completion);
    if (this.runtime.agent.conversation.isStored) await transcript.replay(this.runtime.agent.conversation);
    await nextTurn();
    await this.attempt(() => this.findFirstModel());

    while (!this.isDisposed) {
      const entry = ui.queue.shift();
      if (entry === undefined) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
        continue;
      }
      ui.editor.addToHistory(entry.text);
      history.add(entry.text);
      completion.forget();
      await this.attempt(() => this.handle(entry));
      void this.refreshModel();
    }
  }

  onQueued(): void {
    this.wake?.();
  }

  interrupt(): boolean {
    if (this.turn?.signal.aborted || !(this.turn || (this.isReady && this.runtime.isBusy))) return false;
    this.turn?.abort();
    // A plugin may have started the turn that is running.
    this.runtime.interrupt();
    return true;
  }

  activity(width: number, height: number): string[] {
    return this.transcript.live(width, height);
  }

  statusLine(width: number): string {
    return this.isReady ? statusLine(this.runtime, this.model, this.ui.style, width) : '';
  }

  /** Sends text as a prompt or a slash command, and shows its outcome. */
  async send(text: string, extras?: PromptExtras): Promise<TurnResult> {
    const { runtime, transcript } = this;
    const before = runtime.agent.conversation;
    const turn = new AbortController();
    this.turn = turn;
    let result: TurnResult;
    try {
      await transcript.begin();
      result = await runtime.prompt(text, { ...extras, signal: turn.signal });
    } finally {
      this.turn = undefined;
      transcript.end();
    }
    if (runtime.agent.conversation !== before) await transcript.replay(runtime.agent.conversation);
    transcript.result(result);
    // What was queued counted on this turn having gone well.
    if (result.status === 'interrupted' || result.status === 'failed') this.ui.unqueue();
    return result;
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    const runtime = await this.opening?.catch(() => undefined);
    const conversation = runtime?.agent.conversation;
    const isStored = conversation?.isStored;
    await runtime?.dispose();
    this.transcript.end();
    if (isStored) this.transcript.notice('info', `Go on with: ax-code --session ${conversation.id}`);
  }

  private async handle({ text, shown }: Entry): Promise<void> {
    this.transcript.prompt(text);
    if (text.startsWith('/') && (await (await import('./commands.ts')).runInUi(text, this))) return;
    // What a folded paste happens to name was never seen by the user, so it is not attached.
    const files = mentionedFiles(shown, this.runtime.project.workspace);
    if (files.length > 0) this.transcript.notice('info', `Attached ${files.join(', ')}`);
    const result = await this.send(text, { files, typed: shown.replace(FOLDED_PASTE, ' ').trim() });
    if (result.proposesPlan && this.ui.queue.length === 0) await (await import('./commands.ts')).offerPlan(this);
  }

  private onEvent(event: AgentEvent): void {
    this.transcript.onEvent(event);
    if (event.type !== 'turn.start' || event.agent || !this.isReady) return;
    // A mode may put the turn on another model. A council or an arena gives its own name instead.
    if (event.model.includes('/') && event.model !== this.model?.id) void this.refreshModel(event.model);
  }

  private async approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> {
    const answer = await (await import('./dialogs/approval.ts')).askApproval(request, signal, this);
    if (answer === undefined && !signal.aborted) this.interrupt();
    return answer ?? 'reject';
  }

  /** Returns why there is no model, if there is none. */
  private async refreshModel(id?: string): Promise<unknown> {
    try {
      this.model = id ? (await this.runtime.models.resolve(id)).info : await currentModel(this.runtime);
      return undefined;
    } catch (error) {
      this.model = undefined;
      return error;
    } finally {
      this.isReady = true;
      this.ui.screen.requestDraw();
    }
  }

  private async findFirstModel(): Promise<void> {
    const problem = await this.refreshModel();
    if (problem === undefined) return;
    const { choice, project, models } = this.runtime;
    if (choice.model ?? project.config.model) throw problem;
    if ((await models.list()).models.length > 0 || Object.keys(project.config.provider).length > 0) throw problem;
    // Commands that need no model still run; a prompt waits in the editor.
    if (this.ui.queue[0]?.text.startsWith('/')) return;
    this.ui.unqueue();
    await (await import('./dialogs/connect.ts')).connect(this, { isFirstStart: true });
    await this.refreshModel();
  }

  /** A failure is shown, and the UI goes on. */
  private async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { log } = this.runtime.project;
      if (!(error instanceof AxError)) log.write('error', error instanceof Error ? String(error.stack) : String(error));
      this.transcript.notice('error', log.redact(messageOf(error)));
      this.ui.unqueue();
    }
  }
}
