import { readSettings } from '../settings.ts';
import { ArgoCd } from './argocd/client.ts';
import { Grafana } from './grafana/client.ts';
import { Kubernetes } from './kubernetes/client.ts';

export interface Sources {
  argocd?: ArgoCd;
  grafana?: Grafana;
  kubernetes?: Kubernetes;
}

let shared: Sources | undefined;

/** A client for each source that is set up. None connects before its first request. */
export function sources(): Sources {
  if (!shared) {
    const { argocd, grafana, kubeconfig, timeoutMs } = readSettings();
    shared = {
      argocd: argocd && new ArgoCd(argocd, timeoutMs),
      grafana: grafana && new Grafana(grafana, timeoutMs),
      kubernetes: kubeconfig && new Kubernetes(kubeconfig, timeoutMs),
    };
  }
  return shared;
}
