export function slug(title: string): string {
  return title.toLowerCase().trim().replace(/\s+/g, "-");
}
