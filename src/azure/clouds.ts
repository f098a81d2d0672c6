/** Where and how to sign in. Parsing flags needs these, and must not load the identity library. */
export const AUTH_METHODS = ['workload-identity', 'managed-identity', 'client-secret', 'azure-cli'] as const;
export type AuthMethod = (typeof AUTH_METHODS)[number];

export const CLOUD_NAMES = ['public', 'usgovernment', 'china'] as const;

export type CloudName = (typeof CLOUD_NAMES)[number];

export interface Cloud {
  /** Azure Resource Manager. */
  readonly endpoint: string;
  /** Where to sign in. */
  readonly authority: string;
  /** What tokens are asked for. It does not follow an overridden endpoint. */
  readonly scope: string;
}

function cloud(endpoint: string, authority: string): Cloud {
  return { endpoint, authority, scope: `${endpoint}/.default` };
}

export const CLOUDS: Readonly<Record<CloudName, Cloud>> = {
  public: cloud('https://management.azure.com', 'https://login.microsoftonline.com'),
  usgovernment: cloud('https://management.usgovcloudapi.net', 'https://login.microsoftonline.us'),
  china: cloud('https://management.chinacloudapi.cn', 'https://login.chinacloudapi.cn'),
};

export function isKnownAuthority(authority: string): boolean {
  const origin = URL.parse(authority)?.origin;
  return Object.values(CLOUDS).some((known) => known.authority === origin);
}

/** China's authority has a second name. */
const CHINA_ALIAS = 'https://login.partner.microsoftonline.cn';

export function cloudOfAuthority(authority: string): CloudName | undefined {
  const origin = URL.parse(authority)?.origin;
  return origin === CHINA_ALIAS ? 'china' : CLOUD_NAMES.find((name) => CLOUDS[name].authority === origin);
}
