export const MODERN_REVISION = '2026-07-28';

/** Newest first. */
export const LEGACY_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;

export const REVISIONS = [MODERN_REVISION, ...LEGACY_REVISIONS] as const;

export type Era = 'modern' | 'legacy';
export type LegacyRevision = (typeof LEGACY_REVISIONS)[number];
export type Revision = (typeof REVISIONS)[number];

export function isLegacyRevision(version: unknown): version is LegacyRevision {
  return LEGACY_REVISIONS.includes(version as LegacyRevision);
}
