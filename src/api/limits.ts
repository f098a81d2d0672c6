/** The API server refuses a spec or a status past these bounds. */
export const ID_LENGTH = 512;
export const LABEL_KEY_LENGTH = 317;
export const LABEL_VALUE_LENGTH = 63;
export const DAY = 86_400;
export const MAX_STATUS_NODES = 50;
export const MAX_MESSAGE_LENGTH = 1024;
export const MAX_FOREIGN_MEMBERS = 20;
export const MAX_HANDLED_APPROVALS = 20;
export const MAX_APPROVAL_LENGTH = 128;
export const MAX_OTHER_CLUSTERS = 8;
export const MAX_SERVICES = 16;
export const MAX_RECENT_CHANGES = 20;
export const MAX_CHANGED_MEMBERS = 5;
