import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { consumer, skillText, TWO_SKILLS, tree, upstream } from './install-support.ts';

const DEPLOY = '.agents/skills/deploy/SKILL.md';
const TRIAGE = '.agents/skills/triage/SKILL.md';

/** A colleague has installed two skills, and then pulls a lock that updates one and drops the other. */
async function afterPull() {
  const source = upstream();
  const [author, colleague] = [consumer({ '.gitignore': '.agents\n' }), consumer()];
  async function share() {
    author.commit();
    colleague.git('pull', '--quiet', author.root, 'main');
  }
  function publish(body) {
    source.write({ 'skills/deploy/SKILL.md': skillText('deploy', body) });
    source.commit();
  }
  await author.skill('add', source.url);
  await share();
  await colleague.skill('install', '--frozen');
  publish('Pinned.');
  await author.skill('update');
  await author.skill('remove', 'triage');
  await share();
  publish('Not pinned yet.');
  return { author, colleague };
}

test.each([[[]], [['--frozen']]])("install %j follows a teammate's update and removal", async (flags) => {
  const { author, colleague } = await afterPull();
  expect(await colleague.skill('install', ...flags)).toMatchObject({ status: 0, stderr: '' });
  expect(tree(colleague.root)).toEqual(tree(author.root));
  expect(colleague.read(DEPLOY)).toContain('Pinned.');
});

test("a teammate's update and removal leave edited skills alone", async () => {
  const { colleague } = await afterPull();
  colleague.write({ [DEPLOY]: skillText('deploy', 'Mine.'), [TRIAGE]: skillText('triage', 'Mine.') });
  const before = tree(colleague.root);
  const { stderr } = await colleague.skill('install');
  expect(stderr).toMatch(/deploy has local edits.*\n.*triage is no longer in ax-code\.lock/);
  expect(tree(colleague.root)).toEqual(before);
});

test('--frozen fails on a committed folder that is behind the lock, wherever it runs', async () => {
  const { colleague } = await afterPull();
  colleague.git('add', '--force', '.agents');
  expect(await colleague.skill('install', '--frozen')).toMatchObject({ status: 1 });
});

test('a skill from a plain folder, which may be its only copy, stays when it leaves the lock', async () => {
  const project = consumer({ 'draft/SKILL.md': skillText('deploy') });
  await project.skill('add', 'draft');
  project.write({ 'ax-code.lock': { version: 1, skills: {} } });
  await project.skill('install');
  expect(project.exists(DEPLOY)).toBe(true);
});

test('a skill is never replaced by a copy of itself', async () => {
  const project = consumer({ [DEPLOY]: skillText('deploy'), '.agents/skills/deploy/.env.local': 'KEY=1' });
  const before = tree(project.root);
  const added = await project.skill('add', '--force', '.agents/skills/deploy');
  expect(added).toMatchObject({ status: 1, stderr: expect.stringContaining('its own source') });
  expect(tree(project.root)).toEqual(before);
});

test("a folder's pin, with its submodule, is installed although git has since come to ignore a part", async () => {
  const project = consumer({ 'tools/SKILL.md': skillText('deploy'), 'tools/dist/a.js': '' });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', upstream({ 'lib.sh': '' }).root, 'tools/lib');
  await project.skill('add', 'tools');
  const before = tree(project.path('.agents'));
  expect(Object.keys(before)).toContain('skills/deploy/lib/lib.sh');
  rmSync(project.path('.agents'), { recursive: true });
  project.write({ '.gitignore': '/tools/dist' });
  expect(await project.skill('install', '--frozen')).toMatchObject({ status: 0, stderr: '' });
  expect(tree(project.path('.agents'))).toEqual(before);
});

test.each([
  ['only meant to be added', (git) => git('add', '-N', '.')],
  ['marked skip-worktree', (git) => git('add', '.') + git('update-index', '--skip-worktree', DEPLOY)],
  [
    'in a submodule',
    (git) => {
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add']]) git('-C', '.agents/skills', ...args);
      git('add', '.');
    },
  ],
])('restoring line ends stages nothing for a skill that is %s', async (_, prepare) => {
  const project = consumer();
  await project.skill('add', upstream().url);
  prepare(project.git);
  const staged = () => project.git('ls-files', '-v', '--stage') + project.git('diff', '--cached', '--name-status');
  const before = staged();
  project.write({ [DEPLOY]: skillText('deploy').replaceAll('\n', '\r\n') });
  expect(await project.skill('install')).toMatchObject({ status: 0, stderr: '' });
  expect([project.read(DEPLOY), staged()]).toEqual([skillText('deploy'), before]);
});

test('a skill that left the lock stays if it is committed, or if the lock was deleted', async () => {
  const source = upstream();
  const [committed, unlocked] = [consumer(), consumer()];
  for (const project of [committed, unlocked]) await project.skill('add', source.url);
  committed.commit();
  committed.write({ 'ax-code.lock': { version: 1, skills: {} } });
  rmSync(unlocked.path('ax-code.lock'));
  await unlocked.skill('add', source.url, '--skill', 'deploy');
  for (const project of [committed, unlocked]) {
    expect(await project.skill('install')).toMatchObject({ status: 0, stderr: '' });
    expect(readdirSync(project.path('.agents/skills'))).toEqual(['deploy', 'triage']);
  }
});

test.each([
  ['sends any commit', ''],
  ['sends only the tips of branches', '[protocol]\nversion = 0\n'],
])('skills that were pinned at different commits are installed from a server that %s', async (_, gitConfig) => {
  const source = upstream({ ...TWO_SKILLS, 'shared/style.md': 'Style', 'a[1]/SKILL.md': skillText('audit') });
  symlinkSync('../../shared', source.path('skills/deploy/shared'));
  const project = consumer({ '~/.gitconfig': gitConfig });
  for (const name of ['deploy', 'triage', 'audit']) {
    source.write({ 'shared/style.md': name, 'skills/ops/triage/notes.md': name });
    source.commit();
    await project.skill('add', source.url, '--skill', name);
  }
  const before = tree(project.root);
  rmSync(project.path('.agents'), { recursive: true });
  expect(await project.skill('install', '--frozen')).toMatchObject({ status: 0, stderr: '' });
  expect(tree(project.root)).toEqual(before);
  expect(project.read('.agents/skills/deploy/shared/style.md')).toBe('deploy');
});

test('skills are installed although the state folder cannot be reached', async () => {
  const project = consumer();
  symlinkSync('.local', project.path('~/.local'));
  const added = await project.skill('add', upstream().url);
  expect(added).toMatchObject({ status: 0, stderr: expect.stringContaining('The skills are in place, but') });
  expect(project.exists(DEPLOY)).toBe(true);
});

test('add names the files that a commit of the project would leave out', async () => {
  const project = consumer({ '.gitignore': 'scripts/\n' });
  const { stderr } = await project.skill('add', upstream().url);
  expect(stderr).toMatch(/^warning: deploy: git ignores scripts\/go\.sh\..*git add --force \.agents\/skills\/deploy/);
});
