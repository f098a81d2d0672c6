/** Notes each question that a group's plan asks of the pass, so that a later pass can see whether any answer changed. */
import type { BindingSpec } from '../../api/binding.ts';
import { sameJSON } from '../../json/equal.ts';
import { ANY_NODE, selectorTopicsOf } from '../observed/nodes.ts';
import type { PassContext } from '../pool/pool.ts';
import { AKS_LOCK, EVERY_PASS } from './topics.ts';

interface Question<Key, Answer> {
  readonly answerIn: (pass: PassContext, key: Key) => Answer;
  readonly isSame: (a: Answer, b: Answer) => boolean;
  /** The answer can change only in a pass that touches one of these topics. By default the key is the topic. */
  readonly topicsOf: (key: Key) => readonly string[];
}

const comparedBy =
  (isSame: (a: unknown, b: unknown) => boolean) =>
  <Answer, Key = void>(
    answerIn: (pass: PassContext, key: Key) => Answer,
    topicsOf = (key: Key): readonly string[] => [key as string],
  ): Question<Key, Answer> => ({ answerIn, isSame, topicsOf });

/** For an answer that is another object only once it has changed. */
const byIdentity = comparedBy(Object.is);
/** For plain data that each pass puts together anew. */
const byValue = comparedBy(sameJSON);

const everyPass = (): string[] => [EVERY_PASS];
const anyNode = (): string[] => [ANY_NODE];
const aksLock = (): string[] => [AKS_LOCK];

export const QUESTIONS = {
  stamp: byIdentity(({ input }) => input.stamp, everyPass),
  egressResync: byIdentity(({ input }) => input.egressResync, everyPass),
  aksLock: byIdentity(({ input }) => input.cluster.aksLock, aksLock),
  service: byIdentity(({ input }, key: string) => input.cluster.services.get(key)),
  observed: byIdentity(({ input }, target: string) => input.observed.get(target)),
  ledger: byIdentity(({ input }, pool: string) => input.ledgers.get(pool)),
  unreadableLedger: byIdentity(({ input }, pool: string) => input.unreadableLedgers.get(pool)),
  foreignLedger: byValue(({ foreignLedgers }, pool: string) => foreignLedgers.get(pool)),
  allNodes: byValue(({ nodes }) => nodes.all, anyNode),
  withUID: byValue(({ nodes }, uid: string) => nodes.withUID(uid)),
  named: byValue(({ nodes }, name: string) => nodes.named(name)),
  behind: byValue(({ nodes }, member: string) => nodes.behind(member)),
  onUniformSet: byValue(({ nodes }, scaleSet: string) => nodes.onUniformSet(scaleSet)),
  selectedBy: byValue(({ nodes }, spec: BindingSpec) => nodes.selectedBy(spec), selectorTopicsOf),
  attachersOf: byValue(({ neighbours }, member: string) => neighbours.attachersOf(member)),
  outboundPoolsOf: byValue(({ neighbours }, member: string) => neighbours.outboundPoolsOf(member), everyPass),
  egressClaims: byValue(({ neighbours }) => neighbours.egressClaims, everyPass),
  hasDroppedPool: byIdentity(({ neighbours }, binding: string) => neighbours.hasDroppedPool(binding), everyPass),
};

export class Recording {
  readonly #current: () => PassContext;
  /** For each question: its answers, by key. */
  readonly #answers = new Map<Question<unknown, unknown>, Map<unknown, unknown>>();
  /** Answers as the pass does, and notes every question. */
  readonly context: PassContext;

  /** `current` gives the latest pass, so that a cached plan keeps no old pass in memory. */
  constructor(current: () => PassContext) {
    this.#current = current;
    this.context = contextOf(current(), (question) => (key) => this.#ask(question, key));
  }

  get topics(): readonly string[] {
    const topics = new Set<string>();
    for (const [{ topicsOf }, answers] of this.#answers) {
      for (const key of answers.keys()) for (const topic of topicsOf(key)) topics.add(topic);
    }
    return [...topics];
  }

  /** Whether the latest pass gives the same answers. Only the questions about `touched` topics are asked again. */
  isCurrent(touched: ReadonlySet<string>): boolean {
    const pass = this.#current();
    for (const [{ answerIn, isSame, topicsOf }, answers] of this.#answers) {
      for (const [key, answer] of answers) {
        if (topicsOf(key).some((topic) => touched.has(topic)) && !isSame(answerIn(pass, key), answer)) return false;
      }
    }
    return true;
  }

  #ask<Key, Answer>(question: Question<Key, Answer>, key: Key): Answer {
    const answer = question.answerIn(this.#current(), key);
    const known = this.#answers.get(question as never);
    if (known) known.set(key, answer);
    else this.#answers.set(question as never, new Map([[key, answer]]));
    return answer;
  }
}

type Asker = <Key, Answer>(question: Question<Key, Answer>) => (key: Key) => Answer;

/** What is copied here with no question is one of the `PREMISES`, except `now`, for which the plan has its `wakeAt`. */
function contextOf({ input, nodes }: PassContext, asker: Asker): PassContext {
  const { settings, hypothetical, now, resync, hourly, wallOffset, bindingSeen, requestSeen, nodeSeen } = input;
  const { id, operatorNodes, uninstalling } = input.cluster;
  const premises = { settings, hypothetical, resync, hourly, wallOffset, bindingSeen, requestSeen, nodeSeen };
  return {
    input: {
      ...premises,
      now,
      get stamp() {
        return asker(QUESTIONS.stamp)();
      },
      get egressResync() {
        return asker(QUESTIONS.egressResync)();
      },
      cluster: {
        id,
        operatorNodes,
        uninstalling,
        get aksLock() {
          return asker(QUESTIONS.aksLock)();
        },
        services: { get: asker(QUESTIONS.service) },
      },
      observed: { get: asker(QUESTIONS.observed) },
      ledgers: { get: asker(QUESTIONS.ledger) },
      unreadableLedgers: { get: asker(QUESTIONS.unreadableLedger) },
    },
    foreignLedgers: { get: asker(QUESTIONS.foreignLedger) },
    nodes: {
      get all() {
        return asker(QUESTIONS.allNodes)();
      },
      resourceGroups: nodes.resourceGroups,
      withUID: asker(QUESTIONS.withUID),
      named: asker(QUESTIONS.named),
      behind: asker(QUESTIONS.behind),
      onUniformSet: asker(QUESTIONS.onUniformSet),
      selectedBy: asker(QUESTIONS.selectedBy),
    },
    neighbours: {
      attachersOf: asker(QUESTIONS.attachersOf),
      outboundPoolsOf: asker(QUESTIONS.outboundPoolsOf),
      get egressClaims() {
        return asker(QUESTIONS.egressClaims)();
      },
      hasDroppedPool: asker(QUESTIONS.hasDroppedPool),
    },
  };
}
