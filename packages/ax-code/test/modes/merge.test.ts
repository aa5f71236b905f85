import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mergeOpinions, tierOf } from '../../src/modes/council/merge.ts';
import { parsePoints } from '../../src/modes/council/parse.ts';

const merged = (...answers) =>
  mergeOpinions(answers.map((text, index) => ({ member: `m${index}`, points: parsePoints(text) })));

// The pairs are model-labelled.
test.each([
  ['SQL injection in the login query', 'User input is concatenated into the SQL statement in login'],
  ['SQL injection in login handler', 'The login handler is vulnerable to SQL injection'],
  ['Missing null check on user', 'user may be undefined and is dereferenced'],
  ['Hard-coded API key in config.js', 'config.js has a secret committed in source'],
  ['Off-by-one in the pagination loop', 'Pagination skips the last item'],
  ['Race condition when updating the balance', 'Concurrent balance updates are not atomic'],
  ['Errors are swallowed in saveOrder', 'saveOrder has an empty catch block'],
  ['No rate limiting on login', 'Login can be brute-forced'],
  ['Passwords are stored in plain text', 'Passwords are not hashed before saving'],
  ['File handle is never closed in readReport', 'readReport leaks a file descriptor'],
  ['Token expiry is not checked', 'Expired tokens are accepted'],
  ['Missing input validation on the email field', 'The email field is not validated'],
  ['The cache grows without bound', 'Unbounded cache causes a memory leak'],
  ['Do not log passwords', 'The password is written to the log'],
  ['Use Postgres', 'I recommend PostgreSQL for this'],
  ['The retry loop has no backoff', 'Retries happen without any backoff delay'],
  ['src/a.js:10 the discount is applied twice', 'a.js:11 discount gets applied a second time'],
  ['Division by zero when the list is empty', 'average() divides by zero for an empty array'],
  ['登录接口存在注入漏洞', '登录接口有注入漏洞风险'],
])('"%s" and "%s" are one finding', (a, b) => {
  expect(merged(a, b).map(({ tier }) => tier)).toEqual(['consensus']);
});

test.each([
  ['SQL injection in getUser', 'SQL injection in deleteUser'],
  ['SQL injection in the login handler', 'SQL injection in the search handler'],
  ['SQL injection in src/a.js', 'SQL injection in src/b.js'],
  ['Missing null check in parseConfig', 'Missing bounds check in parseConfig'],
  ['src/auth.js:10 password is logged', 'src/auth.js:10 password is hashed with MD5'],
  ['src/auth.js:10 missing null check', 'src/auth.js:90 missing null check'],
  ['The email field is not validated', 'The phone field is not validated'],
  ['No rate limiting on login', 'No CSRF protection on login'],
  ['src/cart.js: the discount is applied twice', 'src/cart.js: the tax is never applied'],
  ['Use Postgres', 'Do not use Postgres'],
  ['Use Postgres rather than MongoDB', 'Use MongoDB rather than Postgres'],
  ['The cache is never invalidated', 'The cache key ignores the locale'],
  ['Missing tests for the parser', 'Missing documentation for the parser'],
  ['parseConfig drops comments', 'parseConfig is slow'],
  ['The session cookie is too large', 'The session cookie ignores the domain setting'],
  ['Upload preview rejects png files', 'Upload preview rejects mp4 files'],
  ['The timeout is too short', 'The timeout is too long'],
  ['Yes, the migration is safe', 'No, the migration is not safe'],
])('"%s" and "%s" stay apart', (a, b) => {
  expect(merged(a, b)).toHaveLength(2);
});

test('a vague point does not chain two findings together', () => {
  expect(merged('SQL injection in getUser', 'SQL injection', 'SQL injection in deleteUser')).toHaveLength(2);
});

test('a member that repeats itself counts once', () => {
  expect(merged('- No tests\n- No tests', 'No issues found.')).toMatchObject([{ tier: 'singleton' }]);
});

test.each([
  [1, 1, 'singleton'],
  [2, 2, 'consensus'],
  [2, 3, 'majority'],
  [2, 4, 'minority'],
  [3, 5, 'majority'],
])('%i of %i is %s', (supporters, answers, tier) => {
  expect(tierOf(supporters, answers)).toBe(tier);
});

describe('an answer', () => {
  const POINT = { title: 'The lock is not held', file: 'a.go', line: 4, severity: 'high' };
  test.each([
    [
      'as fenced JSON after prose',
      `Look at [this].\n\`\`\`json\n${JSON.stringify({ findings: [POINT] })}\n\`\`\`\nBye.`,
    ],
    ['as a bare list', JSON.stringify([POINT])],
    ['with other names', '{"issues":[{"summary":"The lock is not held","location":"./a.go:4","severity":"Major"},]}'],
    ['cut off', `{"findings":[${JSON.stringify(POINT)},{"tit`],
    ['as a nested list', '* [HIGH] The lock is not held.\r\n  * Where: a.go:4\r\n  ```\r\n  - code\r\n  ```'],
    ['under headings', '# Review\n## High\n### 1. The lock is not held\n- File: a.go\n- Line 4'],
    ['as prose', 'High: The lock is not held. See a.go:4.'],
  ])('is read %s', (_, text) => {
    expect(parsePoints(text)).toMatchObject([POINT]);
  });

  const TWO = [POINT, { title: 'The ticker never stops', file: 'b.go', line: 9, severity: 'low' }];
  const each = (layout, separator = '\n\n') => TWO.map(layout).join(separator);
  test.each([
    [
      'plain headings',
      `# Review of the cache\n\nIt is small.\n\n${each((p) => `## ${p.title}\n- Severity: ${p.severity}\n- Location: ${p.file}:${p.line}`)}`,
    ],
    [
      'headings by severity, with steps and praise',
      `${each((p) => `## 🔴 ${p.severity} issues\n### ${p.title}\nIn ${p.file}:${p.line}.\n\n**Fix:**\n- Change it`)}\n## Strengths\n- Clear names`,
    ],
    ['bold titles', each((p) => `**[${p.severity}] ${p.title}**\n\nSee ${p.file}:${p.line}.`)],
    [
      'a list and next steps',
      `${each((p, n) => `${n + 1}. **${p.title}**\n   - **File:** ${p.file}\n   - **Line:** ${p.line}\n   - **Severity:** ${p.severity}`)}\n\nNext steps:\n- Add tests`,
    ],
    ['lists by file', each((p, n) => `### ${p.file}\n- [P${1 + 2 * n}] ${p.title}. It is on line ${p.line}.`)],
    [
      'a table',
      `| Severity | Location | Issue |\r\n|---|---|---|\r\n${each((p) => `| ${p.severity} | \`${p.file}:${p.line}\` | ${p.title} |`, '\r\n')}`,
    ],
    ['paragraphs', each((p) => `${p.severity}: ${p.title}. See ${p.file}:${p.line}.`)],
    ['JSON after reasoning', `<think>They want {"findings":[{"title":"a name"}]}</think>\n${JSON.stringify(TWO)}`],
  ])('with two findings is read from %s', (_, text) => {
    expect(parsePoints(text)).toMatchObject(TWO);
  });

  test('keeps the points of a summary that is all it has', () => {
    expect(parsePoints('## Summary\n- No tests\n- No docs')).toHaveLength(2);
  });

  test.each(['{"findings":[]}', '[]', 'No issues found.', 'LGTM', '## High\n- None'])(
    '"%s" holds no finding',
    (text) => {
      expect(parsePoints(text)).toEqual([]);
    },
  );

  test('of any text loses no point, and counts no member twice', () => {
    const pieces = [
      '- ',
      '\n',
      '[',
      '{"findings":[',
      '"',
      '}',
      ']',
      ',',
      'null',
      '### 1. ',
      'SQL injection ',
      'a.js:3 ',
      'in ',
      '```',
    ];
    const text = fc
      .array(fc.oneof(fc.constantFrom(...pieces), fc.string()), { maxLength: 30 })
      .map((parts) => parts.join(''));
    const property = fc.property(fc.array(text, { maxLength: 4 }), (answers) => {
      const findings = merged(...answers);
      for (const { members } of findings) expect(new Set(members).size).toBe(members.length);
      for (const { title } of answers.flatMap(parsePoints))
        expect(findings.flatMap((each) => [each.title, ...each.wordings]).map((each) => each.toLowerCase())).toContain(
          title.toLowerCase(),
        );
    });
    fc.assert(property, { seed: 8, numRuns: 200 });
  });
});
